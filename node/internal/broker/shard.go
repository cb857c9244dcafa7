package broker

import (
	"maps"
	"slices"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/cleaner"
	"odradek/node/internal/datadir"
	"odradek/node/internal/group"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
	"odradek/node/internal/quota"
	"odradek/node/internal/steward"
	"odradek/node/internal/txn"
	"odradek/node/internal/vitals"
	"odradek/node/internal/warden"
)

// A shard is the machine that owns a share of the node's partitions.
type shard struct {
	env      *env.Env
	broker   *Broker
	settings *config.Server // as in its image
	dialer   *peer.Dialer
	index    int
	image    *metadata.Image
	life     kafka.BrokerEpoch // this process's latest in the image
	state    shardState

	partitions map[partitionKey]*partition
	sorted     []*partition // the same by key, or nil after a change
	dirs       []*logDir
	found      []datadir.Found               // at start, until it is vetted
	leftAt     map[partitionKey]kafka.Offset // the logs' ends at a clean shutdown, while it starts; shared
	doomed     []datadir.Doomed              // to be deleted, in slices
	loading    []*partition                  // to be opened and recovered, in slices
	resuming   bool                          // a resume is in the mail

	touched  []*partition    // in this run
	staged   []*appendErrand // whose batches wait for this run's write
	syncs    syncSchedule
	alarms   alarms
	looks    alarms
	cleaning cleaning
	scrub    scrubbing
	mending  mending
	feeds    []*feed // one for each broker that leads some of its partitions
	throttle throttle
	couriers []*courier
	report   *call.Report // of this run, for the controller
}

type shardState int

const (
	starting shardState = iota // until what was found at start is recovered
	running
	closing // after Shutdown, until the last syncs have ended
	stopped
)

func newShard(e *env.Env, b *Broker, index int, image *metadata.Image, found []datadir.Found, leftAt map[partitionKey]kafka.Offset) *shard {
	return &shard{
		env: e, broker: b, settings: image.Local, dialer: b.pass.Dialer(e), index: index, image: image, life: image.Broker(b.id).Epoch, found: found, leftAt: leftAt,
		partitions: map[partitionKey]*partition{}, dirs: newLogDirs(e, b), syncs: newSyncSchedule(),
		alarms: alarms{kind: touchAlarm}, looks: alarms{kind: lookAlarm}, scrub: scrubbing{nextPass: env.Never},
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
	case env.Readable:
		s.fed(event.Conn)
		s.confirmed(event.Conn)
		s.offered(event.Conn)
	case env.Drained, env.Stop: // never sent to a shard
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
	case *deleteErrand:
		s.adopt(m.image)
		s.deleteRecords(m)
	case *cleaner.Job:
		s.touch(s.cleaning.partition)
		s.deliver()
	case *vitals.Census:
		s.adopt(s.env.Mail.Posted().(*metadata.Image))
		s.takeCensus(m)
	case *batchErrand:
		s.adopt(m.image)
		s.examine(m)
	case *steward.Inspection:
		s.inspected(m)
	case dirFailure:
		s.abandonDir(m)
	case *group.Call:
		s.adopt(m.Image)
		s.coordinate(kafka.TopicPartition{Topic: metadata.OffsetsTopic, Partition: m.Partition}, m)
	case *txn.Call:
		s.adopt(m.Image)
		s.coordinate(kafka.TopicPartition{Topic: metadata.TransactionsTopic, Partition: m.Partition}, m)
	case *noteErrand:
		s.adopt(m.image)
		s.readNotes(m)
	case *markErrand:
		s.adopt(m.image)
		s.mark(marking{Note: &m.note, errand: m})
	case *Visit:
		s.adopt(m.image)
		s.host(m)
	case *warden.Charge:
		s.throttle.paid()
	case unwatch:
		if p := s.partitions[m.key]; p != nil {
			p.watches = slices.DeleteFunc(p.watches, func(w *watch) bool { return w == m.watch })
		}
	case *metadata.Image:
		s.adopt(m)
	case resume:
		s.resuming = false
		s.doChores()
	case Shutdown:
		s.beginShutdown()
	}
}

// Flush writes what the run appended, one write for each partition, and tells
// those who waited for it.
func (s *shard) Flush() {
	for _, p := range s.touched {
		s.expireClaims(p)
		s.tendOffice(p)
		if p.touched = false; p.replica != nil && p.unavailable == nil {
			s.flush(p)
		}
	}
	clear(s.touched)
	s.touched = s.touched[:0]
	s.releaseStaged()
	for _, d := range s.dirs {
		d.Written()
	}
	s.keepScrubbing()
	s.keepMending()
	s.startCleaning()
	s.startCheckpoints()
	s.fetchFromLeaders()
	s.throttle.pay(s.env, s.broker, quota.Share{Account: followerAccount, Rate: s.settings.Limits.FollowerRate})
	for _, c := range s.couriers {
		s.sendNotes(c)
	}
	if s.report != nil {
		s.env.Mail.Send(s.broker.control, s.report)
		s.report = nil
	}

	switch {
	case s.state == closing && len(s.syncs.running) == 0 && s.cleaning.job == nil && s.scrub.away == nil:
		s.env.Mail.Send(s.broker.control, s.finishShutdown())
	case s.state >= closing:
	case len(s.doomed)+len(s.loading) > 0 && !s.resuming:
		s.resuming = true
		s.env.Mail.Send(s.env.Mail.Self(), resume{})
	case len(s.loading) == 0 && s.state == starting:
		s.state, s.leftAt = running, nil
		s.planScrub()
		s.env.Mail.Send(s.broker.control, Loaded{})
	}
}

func (s *shard) flush(p *partition) {
	if err := p.replica.Write(); err != nil {
		s.halt(p, err)
		return
	}
	if p.leader != nil {
		s.lead(p)
	} else {
		s.keepFollowing(p)
	}
	if s.cleaning.here && s.cleaning.partition == p {
		s.deliver()
	}
	if p.unavailable == nil {
		s.keepTidy(p)
		s.schedule(p)
	}
	if len(p.hosting.visits) > 0 {
		s.answerVisits(p)
	}
}

// commit raises the high watermark, and wakes those who wait for that.
func (s *shard) commit(p *partition, offset kafka.Offset) {
	before := p.replica.HighWatermark()
	if err := p.replica.Commit(offset); err != nil {
		s.readFailure(p, err)
	}
	if p.replica.HighWatermark() != before {
		s.fireWatches(p, committed)
	}
}

// nextReport returns the report that goes to the controller after this run.
func (s *shard) nextReport() *call.Report {
	if s.report == nil {
		s.report = &call.Report{}
	}
	return s.report
}

func (s *shard) touch(p *partition) {
	if !p.touched {
		p.touched, s.touched = true, append(s.touched, p)
	}
}

// leading is serving for a request that only the leader may answer.
func (s *shard) leading(key partitionKey, believed kafka.LeaderEpoch) (*partition, *kafka.Error) {
	p, refusal := s.serving(key, believed)
	if refusal == nil && p.leader == nil {
		refusal = notLeader()
	}
	return p, refusal
}

func notLeader() *kafka.Error {
	return &kafka.Error{Code: kafka.NotLeaderOrFollower, Message: "This broker does not lead the partition."}
}

// serving returns a replica that is ready for a request which believes in this
// leader epoch, or says why there is none.
func (s *shard) serving(key partitionKey, believed kafka.LeaderEpoch) (*partition, *kafka.Error) {
	p := s.partitions[key]
	if p != nil && p.loading && s.state < closing {
		s.load(p) // a client that has just created it need not wait its turn
	}
	switch {
	case p == nil || s.state >= closing:
		return nil, kafka.NotLeaderOrFollower.Errorf("The partition is not served here.")
	case p.unavailable != nil:
		return nil, p.unavailable
	case believed == kafka.NoLeaderEpoch || believed == p.epoch():
		return p, nil
	case believed < p.epoch():
		return nil, kafka.FencedLeaderEpoch.Errorf("The leader epoch is %d by now.", p.epoch())
	}
	return nil, kafka.UnknownLeaderEpoch.Errorf("The leader epoch is only %d.", p.epoch())
}

func (s *shard) stop(err error) {
	s.state = stopped
	s.env.Process.Halt(err)
}

// withdraw takes a partition out of service, and tells those who wait for it.
func (s *shard) withdraw(p *partition, why *kafka.Error) {
	p.unavailable, p.loading = why, false
	if s.stopCleaning(p); p.replica != nil {
		p.replica.Abandon()
	}
	p.replica = nil
	s.abdicate(p, why)
	s.unfollow(p)
	s.fireWatches(p, anything)
}

// sortedPartitions returns a list that nobody may change.
func (s *shard) sortedPartitions() []*partition {
	if s.sorted == nil && len(s.partitions) > 0 {
		s.sorted = slices.SortedFunc(maps.Values(s.partitions), func(a, b *partition) int { return a.key.compare(b.key) })
	}
	return s.sorted
}
