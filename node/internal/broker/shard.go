package broker

import (
	"fmt"
	"maps"
	"slices"

	"go.uber.org/multierr"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/replica"
)

// A shard is the machine that owns a share of the node's partitions.
type shard struct {
	env      *env.Env
	settings *config.Server
	control  env.Address
	index    int
	image    *metadata.Image

	partitions map[partitionKey]*partition
	perDir     []int           // how many of them each of log.dirs has
	found      []datadir.Found // at start, until it is vetted
	loading    []*partition    // to be opened and recovered, in slices
	resuming   bool            // a resume is in the mail
	loaded     bool            // the control machine has been told
	stopped    bool            // by Shutdown or by a failed disk

	touched []*partition    // in this run
	staged  []*appendErrand // whose batches wait for this run's write
	syncs   syncSchedule
}

// A partition is a replica with those who wait for it.
type partition struct {
	key     partitionKey
	place   datadir.Found
	topic   *metadata.Topic
	replica *replica.Partition // nil until it is opened, and once it is closed
	// unavailable says why it cannot serve, or is nil.
	unavailable *kafka.Error
	loading     bool

	highWatermark kafka.Offset // as its watches know it
	waiters       []waiter
	watches       []*watch
	nextComplaint env.Time

	touched, unchecked, timed bool // whether it is in the shard's list of that name
}

func newShard(e *env.Env, settings *config.Server, control env.Address, index int, image *metadata.Image, found []datadir.Found) *shard {
	return &shard{
		env: e, settings: settings, control: control, index: index, image: image, found: found,
		partitions: map[partitionKey]*partition{}, perDir: make([]int, len(settings.LogDirs)), syncs: newSyncSchedule(),
	}
}

func (s *shard) Step(event *env.Event) {
	switch event.Kind {
	case env.Start:
		s.start()
	case env.Mailed:
		s.receive(event.Message)
	case env.Synced:
		s.synced(event.Token, event.Err)
	case env.Timer:
		s.expire()
	case env.Readable, env.Drained, env.Stop: // never sent to a shard
	}
}

func (s *shard) receive(message env.Message) {
	switch m := message.(type) {
	case *appendErrand:
		s.adopt(m.image)
		s.append(m)
	case *readErrand:
		s.adopt(m.image)
		s.read(m)
	case *lookupErrand:
		s.adopt(m.image)
		s.lookUp(m)
	case unwatch:
		if p := s.partitions[m.key]; p != nil {
			p.watches = slices.DeleteFunc(p.watches, func(w *watch) bool { return w == m.watch })
		}
	case *metadata.Image:
		s.adopt(m)
	case resume:
		s.resuming = false
		s.loadSome()
	case Shutdown:
		s.env.Mail.Send(s.control, Closed{s.shutDown()})
	}
}

// Flush writes what the run appended, one write for each partition, and tells
// those who waited for it.
func (s *shard) Flush() {
	for _, p := range s.touched {
		p.touched = false
		if p.replica != nil && p.unavailable == nil {
			s.flush(p)
		}
	}
	clear(s.touched)
	s.touched = s.touched[:0]
	s.releaseStaged()

	switch {
	case s.stopped:
	case len(s.loading) > 0 && !s.resuming:
		s.resuming = true
		s.env.Mail.Send(s.env.Mail.Self(), resume{})
	case len(s.loading) == 0 && !s.loaded:
		s.loaded = true
		s.env.Mail.Send(s.control, Loaded{})
	}
}

func (s *shard) flush(p *partition) {
	if err := p.replica.Write(); err != nil {
		s.halt(p, err)
		return
	}
	s.announce(p)
	s.schedule(p)
}

func (s *shard) touch(p *partition) {
	if !p.touched {
		p.touched, s.touched = true, append(s.touched, p)
	}
}

// serving returns a partition that is ready for a request which believes in this
// leader epoch, or says why there is none.
func (s *shard) serving(key partitionKey, believed kafka.LeaderEpoch) (*partition, *kafka.Error) {
	p := s.partitions[key]
	if p != nil && p.loading && !s.stopped {
		s.load(p) // a client that has just created it need not wait its turn
	}
	switch {
	case p == nil || s.stopped:
		return nil, kafka.NotLeaderOrFollower.Errorf("The partition is not served here any more.")
	case p.unavailable != nil:
		return nil, p.unavailable
	case believed == kafka.NoLeaderEpoch || believed == p.epoch():
		return p, nil
	case believed < p.epoch():
		return nil, kafka.FencedLeaderEpoch.Errorf("The leader epoch is %d by now.", p.epoch())
	}
	return nil, kafka.UnknownLeaderEpoch.Errorf("The leader epoch is only %d.", p.epoch())
}

func (p *partition) epoch() kafka.LeaderEpoch { return p.topic.Partitions[p.key.index].LeaderEpoch }

// halt stops the node when a write or a sync has failed. What the file holds is
// unknown then, and only recovery can find out.
func (s *shard) halt(p *partition, err error) {
	s.withdraw(p, kafka.StorageError.Errorf("The disk of %s has failed.", p.place))
	s.stop(fmt.Errorf("the disk of %s failed: %w", p.place.Path(), err))
}

func (s *shard) stop(err error) {
	s.stopped = true
	s.env.Process.Halt(err)
}

// withdraw takes a partition out of service, and tells those who wait for it.
func (s *shard) withdraw(p *partition, why *kafka.Error) {
	if p.replica != nil {
		p.replica.Abandon()
	}
	p.replica, p.unavailable, p.loading = nil, why, false
	for _, w := range p.waiters {
		w.row.Err, w.row.BaseOffset = why, kafka.NoOffset
		s.settle(w.errand)
	}
	p.waiters = nil
	s.fireWatches(p)
}

// shutDown leaves every log synced and checkpointed, so that the next start reads none of them.
func (s *shard) shutDown() (err error) {
	s.stopped = true
	closing := kafka.NotLeaderOrFollower.Errorf("The node is shutting down.")
	for _, key := range slices.SortedFunc(maps.Keys(s.partitions), partitionKey.compare) {
		p := s.partitions[key]
		if p.unavailable == nil {
			closeErr := p.replica.Close()
			if closeErr == nil {
				s.announce(p)
			}
			p.replica, err = nil, multierr.Append(err, closeErr)
		}
		s.withdraw(p, closing)
	}
	return err
}
