package log

import "math"

// A reindexing rebuilds the indexes of a segment whose batches are known to be
// there. It fills a blank twin in memory, so a damaged segment is left as it was.
type reindexing struct {
	segment *segment
	twin    *segment
}

func (l *Log) startReindexing(s *segment) *reindexing {
	l.env.Log.Warn("rebuilding the indexes of a segment, as one is missing or damaged", "file", s.path)
	twin := newSegment(l.dir, s.Base)
	twin.offsets.path, twin.times.path = s.offsets.path, s.times.path
	return &reindexing{segment: s, twin: twin}
}

// reindexNow is for an index that a lookup finds bad. That takes a fault of the
// medium, so it may block.
func (l *Log) reindexNow(s *segment) error {
	if err := l.Write(); err != nil {
		return err
	}
	_, _, err := l.reindex(l.startReindexing(s), math.MaxInt64, s != l.active())
	return err
}

// reindex reads on for about budget bytes, and replaces the files at the end.
func (l *Log) reindex(job *reindexing, budget int64, sealed bool) (spent int64, done bool, err error) {
	s, twin := job.segment, job.twin
	r := l.reader(s, s.SizeBytes, scanWindowBytes)
	defer r.release()
	for twin.SizeBytes < s.SizeBytes {
		if spent >= budget {
			return spent, false, nil
		}
		b, err := r.verified(twin.SizeBytes, twin.End)
		if err != nil {
			return spent, false, err
		}
		twin.add(b, l.settings.IndexIntervalBytes)
		spent += b.Size()
	}
	if twin.extent != s.extent {
		return spent, false, s.damage(0, "these are not the batches that the recovery point describes")
	}

	s.closeIndexes()
	s.offsets, s.times = twin.offsets, twin.times
	if sealed {
		s.indexMaxTimestamp()
	}
	l.durability.demand()
	l.durability.touch(l.dir)
	if err := s.createIndexes(l.env.Disk); err != nil {
		return spent, false, l.fail(err)
	}
	return spent, true, l.fail(s.settleIndexes())
}
