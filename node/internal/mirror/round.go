package mirror

import (
	"maps"
	"slices"

	"odradek/node/client"
	"odradek/node/env"
)

const (
	// maxLoadBatches is the most that a round takes of one lane.
	maxLoadBatches = 64
	// stateBatchBytes is well below any broker's message.max.bytes, unless that was lowered.
	stateBatchBytes = 128 << 10
)

// A round is one transaction.
type round struct {
	*session
	transaction *client.Transaction
	loads       []*load
	saved       state
	waiters     []func(error)
	listed      []trouble // in the owner's record
}

// A load is what a round has taken of a lane.
type load struct {
	*lane
	batches []*batch
	takenIn int   // a life of the lane
	upTo    int32 // the epoch that has all of it
}

func (s *session) nextRound() env.Time {
	switch {
	case s.round != nil:
		return env.Never
	case len(s.onSaved) > 0 || len(s.ready) > 0 && s.pinned() && s.buffered >= min(s.roundBytes, s.bufferBytes/2):
		return 0
	case len(s.unsaved) > 0 || len(s.ready) > 0 && s.pinned():
		return min(s.roundAt, s.beatAt)
	}
	return s.beatAt
}

func (s *session) beginRound() {
	r := &round{session: s}
	s.round, s.roundAt = r, s.now().Add(s.linger)
	inOrder(r.ended, r.begin, r.send, r.checkSchemas, r.record, func(done func(error)) { r.transaction.Commit(done) })
}

func (r *round) begin(done func(error)) {
	r.transactor.Begin(with(done, func(x *client.Transaction) {
		r.transaction = x
		for budget := r.roundBytes; budget > 0 && len(r.ready) > 0 && r.pinned(); {
			l := r.ready[0]
			r.ready, l.listed = r.ready[1:], false
			budget -= r.take(l, budget)
		}
		for _, k := range r.loads {
			k.offer()
		}
		done(nil)
	}))
}

func (r *round) take(l *lane, budget int) (bytes int) {
	k, most := &load{lane: l, takenIn: l.life}, maxLoadBatches
	if l.topic.holdsSchemas {
		most, l.approved, l.vetting = 1, false, true
	}
	if l.topic.link.KeepsOffsets && !l.checkGap() {
		return 0
	}
	for bytes < budget && len(k.batches) < most && l.hasCargo() {
		if b := l.cut(); b != nil {
			k.batches, k.upTo, bytes = append(k.batches, b), l.takenEpoch, bytes+b.bytes
		}
	}
	if len(k.batches) > 0 {
		r.loads = append(r.loads, k)
	} else {
		l.vetting = false
	}
	return bytes
}

// send writes the records that belong in the transaction. One that fails dooms the others at once.
func (r *round) send(done func(error)) {
	forEach(r.loads, len(r.loads), func(k *load, done func(error)) {
		forEach(k.batches, len(k.batches), func(b *batch, done func(error)) {
			if k.topic.link.KeepsOffsets || len(b.records) == 0 {
				done(nil)
			} else if err := r.transaction.Produce(k.to, b.records, func(ack client.Ack) {
				b.at = ack.Offset
				k.doubt(b, ack.Err)
				done(ack.Err)
			}); err != nil {
				done(err)
			}
		}, done)
	}, done)
}

// record writes the checkpoints, and whatever else has been saved.
func (r *round) record(done func(error)) {
	for _, k := range r.loads {
		if err := k.advance(); err != nil {
			done(err)
			return
		}
		k.saveCheckpoint()
	}
	if now := r.now(); now >= r.beatAt {
		r.beatAt, r.listed = now.Add(r.surveyEvery), r.listTroubles()
		save(r.session, ownerKey, owner{r.instance, r.env.Clock.WallMs(), r.listed})
	}
	r.saved, r.waiters, r.unsaved, r.onSaved = r.unsaved, r.onSaved, state{}, nil
	var records []client.Record
	bytes := 0
	for i, key := range slices.Sorted(maps.Keys(r.saved)) {
		records = append(records, client.Record{Key: []byte(key), Value: r.saved[key], TimestampMs: r.env.Clock.WallMs()})
		if bytes += sizeOf(records[len(records)-1]); bytes >= stateBatchBytes || i == len(r.saved)-1 {
			if err := r.transaction.Produce(r.home, records, func(client.Ack) {}); err != nil { // the commit tells of a failure
				done(err)
				return
			}
			records, bytes = nil, 0
		}
	}
	done(nil)
}

// advance moves a lane's checkpoint past the load.
func (k *load) advance() error {
	c, end := &k.checkpoint, k.batches[len(k.batches)-1].to
	if k.topic.link.KeepsOffsets {
		// An earlier session may still be placing what a later checkpoint has allowed.
		if c.Next, c.Epoch = max(c.Next, end), max(c.Epoch, k.upTo); k.upTo == noEpoch {
			c.Epoch = noEpoch
		}
		return nil
	}
	for _, b := range k.batches {
		if len(b.records) > 0 && b.at < c.TargetEnd {
			k.doubts[k.to] = &doubt{spoiled: true}
			return refusef("%s has lost records of %s", k.target.alias, k.to.Topic)
		}
		for i, record := range b.records {
			c.TargetEnd = b.at + int64(i) + 1
			if c.Runs.add(record.Offset, c.TargetEnd-1); len(c.Runs) > 2*maxRuns {
				c.Runs.thin(k.pins[k.place()])
			}
		}
	}
	c.Next, c.Epoch = end, k.upTo
	c.Runs.thin(k.pins[k.place()])
	return nil
}

func (r *round) ended(err error) {
	if err != nil {
		r.fail(r.target.blame("a transaction", err))
		return
	}
	if r.round, r.owns = nil, true; len(r.loads) > 0 {
		r.failures, r.roundBytes = 0, min(2*r.roundBytes, r.bufferBytes)
	}
	r.tell(r.listed)
	for _, key := range slices.Sorted(maps.Keys(r.saved)) {
		if r.state[key] = r.saved[key]; r.saved[key] == nil {
			delete(r.state, key)
		}
	}
	for _, k := range r.loads {
		if k.topic.link.KeepsOffsets {
			k.placeAll()
			continue
		}
		k.runs, k.vetting = append(k.runs[:0], k.checkpoint.Runs...), false
		for _, b := range k.batches {
			k.delivered(b)
		}
		k.offer()
	}
	for _, waiter := range r.waiters {
		waiter(nil)
	}
}

// delivered notes that a batch is safe on the target.
func (l *lane) delivered(b *batch) {
	l.copied, l.flow.copied, l.buffered = max(l.copied, b.to), l.flow.copied+int64(len(b.records)), l.buffered-b.bytes
	if l.running && len(b.records) > 0 && l.barrier() < 0 {
		l.report(l.place(), nil)
	}
}
