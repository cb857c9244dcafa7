package broker

import (
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quota"
	"odradek/node/internal/wire"
)

// maxFetchWait bounds how long a client that is gone can hold its connection.
const maxFetchWait = 10 * time.Minute

// A fetcher is a connection's side of Fetch. A fetch spans shards, so the
// session, the long poll and the byte budget are here.
//
// A fetch reads in rounds: each shard pins ranges of its partitions, and the
// fetcher cuts them to the budget. If they are too little it parks, and reads
// again when a watch fires.
type fetcher struct {
	request wire.Fetch
	by      reader
	// session outlives requests. One that uses none gets oneOff instead.
	session, oneOff session
	current         *session // that of the fetch under way, or nil
	full            bool     // the reply lists every partition, not only those with news
	deadline        env.Time

	errands  []readErrand // by shard
	parked   bool         // a round is back, and was not enough
	stale    bool         // a watch has fired since the round began
	charged  bool         // the reply waits for its throttle time
	judgedBy metadata.Access
	throttle throttle

	watches      map[partitionKey]*watch // those that shards hold
	spareWatches []*watch
	results      []*wire.FetchResult
}

// A readErrand asks a shard for the records at some offsets.
type readErrand struct {
	errand
	by       reader
	maxBytes int64
	reads    []*read
}

// A reader is who fetches.
type reader struct {
	follower call.Life // its Broker is negative for a consumer
	// redirectable says that a consumer understands replicas other than the leader (KIP-392).
	redirectable bool
	rack         string
	// stable says that a consumer reads only up to the last stable offset (read_committed).
	stable bool
	// A follower's throttled replicas get nothing while it is held, and else at most the allowance.
	held      bool
	allowance int64
}

func (r *reader) follows() bool { return r.follower.Broker >= 0 }

// wakesOn is what changes of a partition may be news to a reader. A follower can
// hear of the high watermark with its next records, unless consumers read from it. The
// last stable offset moves only with the high watermark or the log start offset.
func (r *reader) wakesOn() change {
	switch {
	case !r.follows():
		return committed
	case r.rack != "":
		return written | committed
	}
	return written
}

func (*readErrand) Subject() string { return "read" }

// A read is one partition's part in a round.
type read struct {
	key   partitionKey
	asked wire.FetchRow
	// watch, if not nil, is for the shard to keep, unless it answers with an error.
	watch *watch

	result          wire.FetchResult
	firstBatchBytes int64
	final           bool // waiting would add nothing to the range
	starved         bool // there are records, but no room for them
	uncommitted     bool // a follower is ahead of the high watermark, and must hear when that has caught up
	throttled, held bool // its bytes count toward the leader's throttle; it has none because of that
}

// troubled says that the reader has to do something other than wait.
func (r *read) troubled() bool {
	return r.result.Code != kafka.None || r.result.Diverged || r.result.Redirected
}

func (r *read) fail(code kafka.Code) {
	r.result.Records.Release()
	r.result = wire.FetchResult{FetchKey: r.asked.FetchKey, Code: code, HighWatermark: kafka.NoOffset, LastStable: kafka.NoOffset, LogStartOffset: kafka.NoOffset}
}

func (c *connection) fetch(body []byte) error {
	f := &c.fetcher
	if err := f.request.Read(&c.header, body); err != nil {
		return err
	}
	if f.request.Replica < 0 {
		if err := c.payDebts(quota.Fetched); err != nil {
			return err
		}
	}
	if code := f.openSession(c.header.NamesTopicsByID(), c.env.Random); code != kafka.None {
		c.out.ReplyFetch(&c.header, &wire.FetchReply{Code: code})
		return nil
	}
	f.by = reader{follower: call.Life{Broker: f.request.Replica, Epoch: f.request.ReplicaEpoch}, redirectable: c.header.Version >= 11, rack: f.request.Rack, stable: f.request.ReadCommitted}
	c.waiting = true
	f.deadline = c.env.Clock.Now().Add(min(time.Duration(f.request.MaxWaitMs)*time.Millisecond, maxFetchWait))
	c.startRound()
	return nil
}

// fetchBudget keeps a consumer's wait for one reply short.
func (c *connection) fetchBudget() int64 {
	budget := int64(min(c.fetcher.request.MaxBytes, c.broker.settings.FetchMaxBytes))
	if share, _ := c.share(quota.Fetched); share.Rate > 0 && !c.fetcher.by.follows() {
		return min(budget, quota.Allowance(share.Rate, c.broker.settings.Limits.QuotaBurst))
	}
	return budget
}

// startRound judges the reader anew, so that a fetch which has waited gets nothing by rights that are gone.
func (c *connection) startRound() {
	if err := c.checkLogin(); err != nil {
		c.fail(&c.header, err)
		return
	}
	f, image := &c.fetcher, c.image()
	isNode := f.by.follows() && c.mayOnCluster(nodesOnly.cluster)
	if limits := &image.Local.Limits; isNode {
		f.by.held = c.env.Clock.Now() < f.throttle.heldUntil(limits.LeaderRate)
		f.by.allowance = quota.Allowance(limits.LeaderRate, limits.ThrottleBurst)
	}
	f.releaseRanges()
	f.parked, f.stale, f.judgedBy = false, false, image.Access
	f.current.activateWoken()
	if f.errands == nil {
		f.errands = make([]readErrand, len(c.broker.shards))
	}
	for _, entry := range f.current.active {
		entry.woken = false
		r := &entry.read
		*r = read{asked: r.asked, result: wire.FetchResult{FetchKey: r.asked.FetchKey}}
		to, code := c.broker.route(image, r.asked.Topic, f.current.byID, r.asked.Partition)
		if !isNode && (f.by.follows() || !c.mayReach(image, r.asked.Topic, f.current.byID)) {
			code = kafka.TopicAuthorizationFailed
		}
		if code != kafka.None {
			r.fail(code)
			continue
		}
		r.key, r.watch = to.key, c.newWatch(to)
		f.errands[to.shard].reads = append(f.errands[to.shard].reads, r)
	}
	for shard := range f.errands {
		if e := &f.errands[shard]; len(e.reads) > 0 {
			e.errand, e.by, e.maxBytes = errand{c.env.Mail.Self(), image}, f.by, c.fetchBudget()
			c.dispatch(shard, e)
		}
	}
	if c.away == 0 {
		c.endRound()
	}
}

func (c *connection) readBack(e *readErrand) {
	for _, r := range e.reads {
		if r.watch != nil && r.result.Code != kafka.None {
			c.fetcher.dropWatch(r.watch)
		}
	}
	clear(e.reads)
	*e = readErrand{reads: e.reads[:0]}
	switch {
	case c.away > 0 || c.closed:
	case c.fetcher.judgedBy != c.image().Access: // the shards may have read after the right had gone
		c.startRound()
	default:
		c.endRound()
	}
}

// endRound answers if the round found enough or the wait is over, and else parks.
func (c *connection) endRound() {
	f := &c.fetcher
	size, urgent := f.current.fit(c.fetchBudget())
	nothingToAwait := f.current.id == 0 && len(f.current.active) == 0
	urgent = urgent || f.by.wakesOn() == written|committed && f.current.highWatermarkMoved()
	urgent = urgent || f.by.follows() && f.current.startMoved() // a DeleteRecords may be waiting for it
	if f.by.held && slices.ContainsFunc(f.current.active, func(e *fetchEntry) bool { return e.read.held }) {
		f.deadline = min(f.deadline, f.throttle.until)
	}
	if urgent || nothingToAwait || size >= int64(f.request.MinBytes) || c.env.Clock.Now() >= f.deadline {
		c.answerFetch()
	} else {
		f.parked = true
	}
}

// pollFetch reads again for a parked fetch, once for all the watches that fired in a run.
func (c *connection) pollFetch() {
	if c.fetcher.parked && c.fetcher.stale {
		c.startRound()
	}
}

// fit cuts the ranges to one budget, in the order of the request. The first
// batch goes whole whatever its size, so that a consumer always advances
// (KIP-74). It also reports whether waiting longer would be of no use.
func (s *session) fit(budget int64) (size int64, urgent bool) {
	for _, entry := range s.active {
		r := &entry.read
		if records := &r.result.Records; records.Size > 0 {
			room := min(int64(r.asked.MaxBytes), budget-size)
			if size == 0 {
				room = max(room, r.firstBatchBytes)
			}
			if records.Size = min(records.Size, room); room < r.firstBatchBytes {
				records.Release()
				r.starved, r.result.Aborted = true, nil
			}
			size += records.Size
		}
		urgent = urgent || r.final || r.starved || r.troubled()
	}
	return size, urgent
}

// answerFetch has the records charged first, if their reader has a quota.
func (c *connection) answerFetch() {
	f, size := &c.fetcher, int64(0)
	for _, entry := range f.current.active {
		if size += entry.read.result.Records.Size; entry.read.throttled {
			f.throttle.owed += entry.read.result.Records.Size
		}
	}
	if f.parked = false; f.by.follows() {
		f.throttle.pay(c.env, c.broker, quota.Share{Account: leaderAccount, Rate: c.image().Local.Limits.LeaderRate})
	} else if f.charged = size > 0 && c.charge(quota.Fetched, size); f.charged {
		return
	}
	c.replyFetch(0)
}

func (c *connection) replyFetch(throttleMs int32) {
	f := &c.fetcher
	c.countFetch()
	f.results = f.current.report(f.results[:0], f.full)
	reply := wire.FetchReply{SessionID: f.current.id, ReadCommitted: f.request.ReadCommitted, Results: f.results, ThrottleMs: throttleMs}
	for _, result := range f.results {
		result.Hint = c.hint(result.Code, result.Topic, f.current.byID, result.Partition, &reply.Hints)
	}
	c.out.ReplyFetch(&c.header, &reply)
	clear(f.results)
	f.current, f.charged, c.waiting = nil, false, false
}

func (f *fetcher) releaseRanges() {
	if f.current != nil {
		for _, entry := range f.current.active {
			entry.read.result.Records.Release()
		}
	}
}
