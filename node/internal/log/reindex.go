package log

import "math"

// A reindexing rebuilds the indexes of a segment whose batches are known to be
// there. It fills a blank twin in memory, so a damaged segment is left as it was.
type reindexing struct {
	segment      *segment
	twin         *segment
	transactions transactions // as of the twin's end
}

func (l *Log) startReindexing(s *segment) (*reindexing, error) {
	l.env.Log.Warn("rebuilding the indexes of a segment, as one is missing or damaged", "file", s.path)
	twin := newSegment(l.dir, s.Base)
	twin.offsets.path, twin.times.path, twin.aborts.path = s.offsets.path, s.times.path, s.aborts.path
	open, err := l.replayTransactions(s, Mark{Offset: s.Base})
	return &reindexing{s, twin, open}, err
}

// reindexNow is for an index that a lookup finds bad. That takes a fault of the
// medium, so it may block.
func (l *Log) reindexNow(s *segment) error {
	if err := l.Write(); err != nil {
		return err
	}
	job, err := l.startReindexing(s)
	if err == nil {
		_, _, err = l.reindex(job, math.MaxInt64, s != l.active())
	}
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
		job.transactions.follow(b, twin)
		spent += b.Size()
	}
	if twin.extent != s.extent {
		return spent, false, s.damage(0, "these are not the batches that the recovery point describes")
	}

	s.closeIndexes()
	s.offsets, s.times, s.aborts = twin.offsets, twin.times, twin.aborts
	if sealed {
		s.indexMaxTimestamp()
	}
	l.durability.demand()
	l.durability.touch(l.dir)
	if err := s.createIndexes(l.env.Disk); err != nil {
		return spent, false, l.fail(err)
	}
	if s.hasAborts || s.aborts.count() > 0 {
		if err := l.createAborts(s); err != nil {
			return spent, false, l.fail(err)
		}
	}
	return spent, true, l.fail(s.settleIndexes())
}
