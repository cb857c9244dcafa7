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
	"odradek/node/internal/space"
)

// A logDir is what a shard knows of one of log.dirs.
type logDir struct {
	*space.Gauge
	path       string
	partitions int
	failure    error
	// leftovers are the replicas that have moved away and are not deleted yet, with their topics' ids.
	leftovers map[kafka.TopicPartition]kafka.UUID
}

func newLogDirs(e *env.Env, b *Broker) (dirs []*logDir) {
	for _, path := range b.settings.LogDirs {
		dirs = append(dirs, &logDir{Gauge: space.NewGauge(e, b.settings, path), path: path, leftovers: map[kafka.TopicPartition]kafka.UUID{}})
	}
	return dirs
}

func (s *shard) logDir(path string) *logDir { return s.dirs[slices.Index(s.settings.LogDirs, path)] }

// emptiestDir spreads partitions by their number, over the directories that can take records.
// Shards break ties differently, so that the first few do not all land in one.
func (s *shard) emptiestDir() string {
	unfitness := func(d *logDir) int {
		if d.failure != nil {
			return int(space.Exhausted) + 1
		}
		return int(d.Level())
	}
	best := s.dirs[s.index%len(s.dirs)]
	for _, d := range s.dirs {
		if by := unfitness(d) - unfitness(best); by < 0 || by == 0 && d.partitions < best.partitions {
			best = d
		}
	}
	return best.path
}

// strandedIn returns the failed directory that still holds a replica which has moved away and back, or nil.
func (s *shard) strandedIn(p *partition) *logDir {
	for _, d := range s.dirs {
		if d.failure != nil && d.leftovers[p.place.TopicPartition] == p.key.topic {
			return d
		}
	}
	return nil
}

// hasRoom lets the coordinators and the registry into the reserve, so that groups go on reading and transactions end.
func (p *partition) hasRoom() bool {
	level := p.logDir.Level()
	return level == space.Roomy || level == space.Low && (metadata.Coordinated(p.topic.Name) || p.topic.Name == metadata.SchemasTopic)
}

func (p *partition) noRoom(code kafka.Code) *kafka.Error {
	return code.Errorf("The disk of %s is full.", p.place)
}

// A dirFailure tells every shard that a directory is out of service until the node restarts.
type dirFailure struct {
	path  string
	cause error
}

func (dirFailure) Subject() string { return "dir-failure" }

// halt gives up a partition whose write or sync has failed, and soon its whole directory (KIP-112).
// What the files hold is unknown then, and only recovery can find out.
func (s *shard) halt(p *partition, err error) {
	if _, damaged := errors.AsType[*replica.DamageError](err); damaged {
		s.takeOffline(p, err)
		return
	}
	s.disable(p)
	s.failDir(p.logDir, fmt.Errorf("the disk of %s failed: %w", p.dir, err))
}

func (s *shard) failDir(d *logDir, cause error) {
	if d.failure != nil || !s.outlives(d, cause) {
		return
	}
	s.env.Log.Error("a log directory is offline until the node restarts, and its leaders move", "dir", d.path, "error", cause)
	s.broker.Tell(s.env.Mail, dirFailure{d.path, cause})
}

// outlives notes a failure, and stops the node if it cannot do without the directory.
func (s *shard) outlives(d *logDir, cause error) bool {
	d.failure = cause
	s.doomed = slices.DeleteFunc(s.doomed, func(doomed datadir.Doomed) bool { return doomed.LogDir == d.path })
	holdsMetadata := s.settings.IsController && !s.settings.ZooKeeper.Used() && d.path == s.settings.MetadataLogDir
	if holdsMetadata || !slices.ContainsFunc(s.dirs, func(other *logDir) bool { return other.failure == nil }) {
		s.stop(cause)
		return false
	}
	return true
}

func (s *shard) abandonDir(f dirFailure) {
	d := s.logDir(f.path)
	if s.state == stopped || !s.outlives(d, f.cause) {
		return
	}
	for _, p := range s.sortedPartitions() {
		if p.logDir == d && (p.unavailable == nil || p.loading) {
			s.disable(p)
		}
	}
}

func (s *shard) takeOffline(p *partition, why error) {
	s.env.Log.Error("a replica is offline until it is repaired and the node restarts; if the partition has others, delete its directory",
		"partition", p.place.String(), "error", why)
	s.disable(p)
}

// disable takes a replica out of service for the rest of this life.
func (s *shard) disable(p *partition) {
	s.withdraw(p, kafka.StorageError.Errorf("%s is offline; the broker's log says why.", p.place))
	s.nextReport().Offline = append(s.nextReport().Offline, p.name())
}
