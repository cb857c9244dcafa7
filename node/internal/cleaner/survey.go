package cleaner

import (
	"sort"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
	"odradek/node/internal/spill"
)

// collectKeys is the first phase.
func (j *Job) collectKeys(e *env.Env, settings *config.Cleanup) error {
	if j.at == len(j.inputs) {
		j.at, j.mark, j.phase = 0, log.Mark{}, j.settle(j.keys, j.findSurvivors)
		return nil
	}
	ended, err := j.read(e, settings, j.survey)
	if ended {
		j.at++
	}
	return err
}

func (j *Job) survey(codecs *record.Codecs, b record.Batch, aborted bool) error {
	in := &j.inputs[j.at]
	if _, isMarker := b.Marker(); isMarker {
		return j.surveyMarker(b)
	}
	if b.Transactional() && b.Count() > 0 {
		j.unmarked[b.ProducerID()] = true
	}
	if aborted { // its keys replace nothing
		in.stale = true
		return nil
	}
	in.stale = in.stale || b.Count() == 0 && b.LastOffset()+1 < in.End && !j.needsHeader(b)
	for r, err := range codecs.Keys(b) {
		if err == nil && r.Key != nil {
			in.keyed++
			err = j.keys.Add(spill.Item{Rank: j.hash(r.Key), Key: r.Key, Offset: r.Offset})
		}
		if err != nil {
			return err
		}
		if r.Tombstone {
			j.surveyTombstone(b)
		}
	}
	return nil
}

func (j *Job) surveyTombstone(b record.Batch) {
	in := &j.inputs[j.at]
	ms, stamped := j.horizon(b)
	in.stale = in.stale || !stamped || j.purges(b)
	in.tombstones = in.tombstones.Sooner(log.Tombstones{HorizonMs: ms, End: b.LastOffset() + 1})
}

// settle is the phase that makes a sorter ready for the next.
func (j *Job) settle(s *spill.Sorter, next func(*env.Env, *config.Cleanup) error) func(*env.Env, *config.Cleanup) error {
	return func(_ *env.Env, settings *config.Cleanup) error {
		done, err := s.Settle(sliceItems(settings))
		if done {
			j.phase = next
		}
		return err
	}
}

// findSurvivors is the second phase.
func (j *Job) findSurvivors(_ *env.Env, settings *config.Cleanup) error {
	for range sliceItems(settings) {
		latest, ok, err := j.keys.Next()
		if err != nil {
			return err
		}
		if !ok {
			j.keys.Close()
			j.phase = j.settle(j.survivors, j.rewrite)
			return nil
		}
		j.inputs[sort.Search(len(j.inputs)-1, func(i int) bool { return j.inputs[i].End > latest.Offset })].survivors++
		if err := j.survivors.Add(spill.Item{Rank: uint64(latest.Offset)}); err != nil {
			return err
		}
	}
	return nil
}
