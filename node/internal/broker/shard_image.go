package broker

import (
	"errors"
	"fmt"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/replica"
)

// choresPerSlice bounds the partitions that are deleted or opened between two
// runs. One that needs recovery ends a slice by itself.
const choresPerSlice = 32

// start matches the directories that were found with the first image.
func (s *shard) start() {
	homes := map[kafka.TopicPartition]string{}
	for _, f := range s.found {
		current, err := datadir.Vet(s.env, s.image, f)
		if other, twice := homes[f.TopicPartition]; current && twice {
			err = fmt.Errorf("%s is in both %s and %s; compare them with dump-log, and move one out of log.dirs", f.TopicPartition, other, f.LogDir)
		}
		if err != nil {
			s.stop(err)
			return
		}
		if current {
			homes[f.TopicPartition] = f.LogDir
			s.add(s.image.Topic(f.Topic), f)
		}
	}
	s.found = nil
	for t := range s.image.Topics() {
		s.track(t)
	}
	if missing := s.loading[len(homes):]; len(missing) > 0 {
		s.env.Log.Warn("partitions have no directory in log.dirs, and start empty", "count", len(missing), "first", missing[0].place.String())
	}
}

// adopt acts on the difference between the shard's image and a newer one.
func (s *shard) adopt(image *metadata.Image) {
	old := s.image
	if image.Position <= old.Position || s.state >= closing {
		return
	}
	s.image, s.settings = image, image.Local
	if self := image.Broker(s.broker.id); self != nil && self.Incarnation == s.broker.incarnation && self.Epoch != s.life {
		s.life = self.Epoch
		for _, f := range s.feeds { // what it has fetched so far counts for its last life
			s.restartFeed(f, errors.New("this broker has a new epoch"))
		}
	}
	for _, name := range image.ChangedSince(old) {
		was, is := old.Topic(name), image.Topic(name)
		if was != nil && (is == nil || is.ID != was.ID) {
			s.remove(was)
		}
		if is != nil {
			s.track(is)
		}
	}
	// A follower that has caught up may have waited only for its unfencing.
	if !slices.EqualFunc(old.Brokers, image.Brokers, func(a, b metadata.Broker) bool { return a.Epoch == b.Epoch && a.Fenced == b.Fenced }) {
		for _, p := range s.sortedPartitions() {
			if p.leader != nil && (len(p.state().ISR) < len(p.replicas()) || len(p.deletions) > 0) {
				s.touch(p)
			}
		}
	}
}

// track brings the shard's partitions of a topic up to date with it.
func (s *shard) track(t *metadata.Topic) {
	for index := range int32(len(t.Partitions)) {
		if shardIndex(t.Name, index, s.settings.IOThreads) != s.index {
			continue
		}
		switch p, hosted := s.partitions[partitionKey{t.ID, index}], t.Hosts(index, s.broker.id); {
		case p == nil && hosted:
			s.add(t, datadir.Found{TopicPartition: kafka.TopicPartition{Topic: t.Name, Partition: index}, LogDir: s.emptiestDir()}).fresh = true
		case p == nil:
		case !hosted:
			s.drop(p, kafka.NotLeaderOrFollower.Errorf("The partition has moved to other brokers."))
		default:
			same := p.state().Epoch == t.Partitions[index].Epoch && p.topic.Settings == t.Settings && slices.Equal(p.replicas(), t.Replicas[index])
			if p.topic = t; p.unavailable == nil && !same {
				s.assume(p)
			}
		}
	}
}

func (s *shard) add(t *metadata.Topic, place datadir.Found) *partition {
	p := &partition{
		key: partitionKey{t.ID, place.Partition}, place: place, dir: place.Path(), topic: t, loading: true, roleEpoch: kafka.NoLeaderEpoch,
		logDir:      s.logDir(place.LogDir),
		unavailable: &kafka.Error{Code: kafka.NotLeaderOrFollower, Message: "The partition is being loaded."},
	}
	s.partitions[p.key], s.sorted, s.loading = p, nil, append(s.loading, p)
	p.logDir.partitions++
	return p
}

func (s *shard) remove(t *metadata.Topic) {
	deleted := kafka.UnknownTopicOrPartition.Errorf("The topic was deleted.")
	for index := range t.Partitions {
		if p := s.partitions[partitionKey{t.ID, int32(index)}]; p != nil {
			s.drop(p, deleted)
		}
	}
}

// drop gives up a replica, and its directory too if the image says why.
func (s *shard) drop(p *partition, why *kafka.Error) {
	s.withdraw(p, why)
	delete(s.partitions, p.key)
	s.sorted = nil
	p.logDir.partitions--
	if p.fresh || s.image.Vanished(p.key.topic) {
		return
	}
	moved := s.image.TopicByID(p.key.topic) != nil
	if moved {
		p.logDir.leftovers[p.place.TopicPartition] = p.key.topic
	}
	if p.logDir.failure == nil {
		s.doomed = append(s.doomed, datadir.Doomed{Found: p.place, Moved: moved})
	}
}

func (s *shard) doChores() {
	for range choresPerSlice {
		switch {
		case s.state >= closing:
			return
		case len(s.doomed) > 0:
			s.deleteDirectory(0)
		case len(s.loading) > 0:
			p := s.loading[0]
			if p.loading {
				s.load(p)
			}
			if p.loading {
				return
			}
			s.loading[0], s.loading = nil, s.loading[1:]
		}
	}
}

func (s *shard) deleteDirectory(i int) {
	place := s.doomed[i]
	s.doomed[i], s.doomed = s.doomed[0], s.doomed[1:]
	d := s.logDir(place.LogDir)
	if err := datadir.Delete(s.env, place); err != nil {
		s.failDir(d, fmt.Errorf("cannot delete %s: %w", place.Path(), err))
		return
	}
	delete(d.leftovers, place.TopicPartition)
}

// vacate frees the name of a new partition's directory.
func (s *shard) vacate(p *partition) error {
	if i := slices.IndexFunc(s.doomed, func(d datadir.Doomed) bool { return d.Found == p.place }); i >= 0 {
		s.deleteDirectory(i)
	}
	err := datadir.Vacate(s.env, p.place)
	p.fresh = err != nil
	return err
}

// load does one slice of opening and recovering a partition. One that cannot be
// recovered stays as it is on the disk, and the others are served without it.
func (s *shard) load(p *partition) {
	if d := s.strandedIn(p); d != nil { // the next start could not choose between two copies
		s.env.Log.Warn("a replica has come back to a failed directory, and is offline until the node restarts", "partition", p.place.String(), "dir", d.path)
		s.disable(p)
		return
	}
	var err error
	fresh := p.fresh
	if fresh {
		err = s.vacate(p)
	}
	if p.replica == nil && err == nil {
		p.replica, err = replica.Open(replica.Options{
			Env: s.env, Dir: p.dir, TopicID: p.key.topic, Settings: p.topic.Settings,
			ProducerExpiration: s.settings.ProducerIDExpiration,
		})
	}
	var done bool
	if err == nil {
		done, err = p.replica.Recover()
	}
	switch {
	case err != nil && fresh && len(s.dirs) > 1 && !errors.Is(err, env.ErrFull): // or it would be given one new partition after another
		s.halt(p, err)
	case err != nil:
		s.takeOffline(p, err)
	case done:
		p.loading, p.unavailable = false, nil
		s.syncs.uncheckedBytes += p.replica.UncheckedBytes() // or a node that keeps crashing would read ever more
		if end, left := p.replica.EndOffset(), s.leftAt[p.key]; end < left && s.state == starting {
			s.env.Log.Warn("a log has lost records since its clean shutdown", "partition", p.place.String(), "end_offset", end, "old_end_offset", left)
			s.nextReport().Short = append(s.nextReport().Short, p.name())
		}
		s.assume(p)
	}
}
