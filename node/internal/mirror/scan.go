package mirror

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/env"
)

// A scan reads the committed records of a partition up to an offset.
type scan struct {
	cluster   *cluster
	partition client.Partition
	at, to    int64
	visit     func(client.Record) error
	done      func(error) // nil once it has been called
	deadline  env.Time    // for getting further
}

func (c *cluster) scan(p client.Partition, from, to int64, visit func(client.Record) error, done func(error)) {
	s := &scan{cluster: c, partition: p, at: from, to: to, visit: visit, done: done}
	c.scans = append(c.scans, s)
	s.fetch()
}

// scanOn is scan up to the last stable offset. It moves a position there.
func (c *cluster) scanOn(p client.Partition, position *int64, visit func(client.Record) error, done func(error)) {
	c.use().ListOffset(p, client.Latest, func(end int64, err error) {
		if err != nil {
			done(c.blame("reading "+p.Topic, err))
			return
		}
		c.scan(p, *position, end, visit, unlessFailed(done, func() {
			*position = max(*position, end)
			done(nil)
		}))
	})
}

func (s *scan) fetch() {
	if s.advance(s.at); s.done != nil {
		s.cluster.use().Fetch(s.partition, s.at, s.take)
	}
}

func (s *scan) advance(to int64) {
	if s.at, s.deadline = to, s.cluster.clock.Now().Add(2*s.cluster.timeout); s.at >= s.to {
		s.end(nil)
	}
}

func (s *scan) take(f client.Fetched) {
	if errors.Is(f.Err, kerr.OffsetOutOfRange) {
		s.cluster.use().ListOffset(s.partition, client.Earliest, func(start int64, err error) {
			if err != nil || start <= s.at {
				s.end(f.Err)
			} else {
				s.at = start
				s.fetch()
			}
		})
		return
	}
	err := f.Err
	for _, r := range f.Records {
		if err == nil && r.Offset < s.to {
			err = s.visit(r)
		}
	}
	if err != nil {
		s.end(err)
	} else if f.Position > s.at {
		s.advance(f.Position)
	}
}

func (s *scan) end(err error) {
	c, done := s.cluster, s.done
	if s.done = nil; done != nil {
		c.scans = slices.DeleteFunc(c.scans, func(other *scan) bool { return other == s })
		c.use().StopFetching(s.partition)
		done(c.blame("reading "+s.partition.Topic, err))
	}
}

func (c *cluster) expireScans() {
	for _, s := range slices.Clone(c.scans) {
		if s.deadline <= c.clock.Now() {
			s.end(client.ErrTimeout)
		}
	}
}
