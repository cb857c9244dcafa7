package broker

import (
	"math"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/wire"
)

// A session remembers what a reader follows, so that requests and replies
// carry only what changed (KIP-227). It belongs to its connection: a client that
// reconnects is told that it is gone, and starts another.
//
// A fetch costs nothing for an idle partition. An entry that is not active had
// nothing to read the last time, and a shard holds a watch for it.
type session struct {
	id      int32 // 0 for none
	epoch   int32 // of the next request
	byID    bool
	stable  bool // its isolation level, by which its entries have gone idle
	entries map[wire.FetchKey]*fetchEntry

	active []*fetchEntry // in the order in which they get the budget
	woken  []*fetchEntry // idle until their watches fired; active from the next round on
	served []*fetchEntry // scratch for report
	pool   []fetchEntry  // the entries of a fetch without a session
}

type fetchEntry struct {
	read      read
	idle      bool
	woken     bool // its watch has fired since it was read
	forgotten bool
	// What the client was last told:
	told                                      bool
	highWatermark, lastStable, logStartOffset kafka.Offset
	compaction                                wire.Compaction
}

// openSession applies the request to the session that it names, and makes that current.
func (f *fetcher) openSession(byID bool, random env.Random) kafka.Code {
	req, s := &f.request, &f.session
	f.full = req.SessionEpoch == wire.NewSession || req.SessionEpoch == wire.NoSession
	switch {
	case f.full && req.SessionID == s.id:
		*s = session{}
	case f.full:
	case s.id == 0 || req.SessionID != s.id:
		return kafka.FetchSessionIDNotFound
	case req.SessionEpoch != s.epoch || req.ReadCommitted != s.stable:
		return kafka.InvalidFetchSessionEpoch
	case byID != s.byID:
		return kafka.FetchSessionTopicIDError
	}
	if req.SessionEpoch == wire.NoSession || f.full && len(req.Rows) == 0 {
		f.current = f.oneOff.fill(req.Rows, byID)
		return kafka.None
	}
	if f.full {
		*s = session{id: int32(random.Uint64()%math.MaxInt32) + 1, byID: byID, stable: req.ReadCommitted, entries: map[wire.FetchKey]*fetchEntry{}}
	}
	s.update(req)
	switch {
	case len(s.entries) > wire.MaxPartitions:
		*s = session{}
		return kafka.FetchSessionIDNotFound
	case len(s.entries) == 0:
		*s = session{} // Kafka ends a session that follows nothing
	}
	f.current = s
	return kafka.None
}

func (s *session) fill(rows []wire.FetchRow, byID bool) *session {
	s.byID, s.active, s.pool = byID, s.active[:0], slices.Grow(s.pool[:0], len(rows))[:len(rows)]
	for i, row := range rows {
		s.pool[i] = fetchEntry{read: read{asked: row}}
		s.active = append(s.active, &s.pool[i])
	}
	return s
}

func (s *session) update(req *wire.Fetch) {
	s.epoch = s.epoch%math.MaxInt32 + 1
	s.activateWoken()
	for _, row := range req.Rows {
		entry := s.entries[row.FetchKey]
		if entry == nil {
			entry = &fetchEntry{idle: true}
			s.entries[row.FetchKey] = entry
		}
		// A follower that asks anew may have ignored the last answer, as one to an older question.
		entry.told = entry.told && req.Replica < 0
		if entry.read.asked = row; entry.idle {
			entry.idle, s.active = false, append(s.active, entry)
		}
	}
	for _, key := range req.Forgotten {
		if entry := s.entries[key]; entry != nil {
			entry.forgotten = true
			delete(s.entries, key)
		}
	}
	s.active = slices.DeleteFunc(s.active, func(e *fetchEntry) bool { return e.forgotten })
}

// wake notes that a partition has news, if the session follows it.
func (s *session) wake(to route) {
	key := wire.FetchKey{Topic: wire.Topic{Name: to.topic.Name}, Partition: to.key.index}
	if s.byID {
		key.Topic = wire.Topic{ID: to.topic.ID}
	}
	if entry := s.entries[key]; entry != nil {
		if entry.woken = true; entry.idle {
			entry.idle, s.woken = false, append(s.woken, entry)
		}
	}
}

func (s *session) activateWoken() {
	s.active = append(s.active, s.woken...)
	clear(s.woken)
	s.woken = s.woken[:0]
}

func (s *session) highWatermarkMoved() bool {
	return slices.ContainsFunc(s.active, func(e *fetchEntry) bool { return e.highWatermark != e.read.result.HighWatermark })
}

func (s *session) startMoved() bool {
	return slices.ContainsFunc(s.active, func(e *fetchEntry) bool { return e.logStartOffset != e.read.result.LogStartOffset })
}

// report appends the results that the client needs to hear, and sorts the
// entries for the next fetch: those that got records go last, so that no
// partition starves, and those that have caught up go idle.
func (s *session) report(results []*wire.FetchResult, full bool) []*wire.FetchResult {
	unserved, served := s.active[:0], s.served[:0]
	for _, entry := range s.active {
		result := &entry.read.result
		troubled := entry.read.troubled()
		moved := !entry.told || entry.highWatermark != result.HighWatermark || entry.logStartOffset != result.LogStartOffset || entry.compaction != result.Compaction
		if full || troubled || moved || entry.lastStable != result.LastStable || result.Records.Size > 0 {
			results = append(results, result)
		}
		entry.told, entry.highWatermark, entry.logStartOffset, entry.compaction = true, result.HighWatermark, result.LogStartOffset, result.Compaction
		if entry.lastStable = result.LastStable; troubled { // its reader takes only the trouble from such a row
			entry.highWatermark, entry.logStartOffset = kafka.NoOffset, kafka.NoOffset
		}
		switch {
		case result.Records.Size > 0:
			served = append(served, entry)
		case troubled || entry.read.starved || entry.read.held || entry.read.uncommitted || entry.woken:
			unserved = append(unserved, entry)
		default:
			entry.idle = true
		}
	}
	unserved = append(unserved, served...)
	s.active, s.served = unserved, served
	return results
}
