package broker

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quota"
	"odradek/node/internal/record"
	"odradek/node/internal/txn"
	"odradek/node/internal/wire"
)

const (
	// A request is admitted in slices of this much work, and each is appended before
	// the next begins. So tiny batches that decompress to gigabytes neither hold a
	// thread nor fill the memory.
	admitSliceBytes = 4 << 20
	// maxNamedRecords bounds the bad records that one reply lists.
	maxNamedRecords = 1000
)

// A produceCall is a Produce from its frame to its reply. Calls are reused.
type produceCall struct {
	wire.Produce
	header    wire.Header
	size      int
	startedAt env.Time
	errands   []appendErrand // by shard
	away      int

	frame    env.Buffer // held until every row is admitted
	admitted int        // rows
	named    int        // bad records in the reply
	inflates bool       // the next row decompresses to so much that the budget must have room for it
}

// An appendErrand takes valid batches to their shard. It comes back when each
// is refused or as safe as its producer has asked.
type appendErrand struct {
	errand
	produce         *produceCall // the connection's, even while the errand is away
	buffer          env.Buffer   // holds the batches; the shard releases it
	batches         []appending
	everyReplica    bool          // acks=all
	timeout         time.Duration // for the followers
	version         int16
	transactionalID string
	open            int // how many things the shard waits for before it sends the errand back
}

type appending struct {
	key     partitionKey
	batch   record.Batch
	row     *wire.ProduceRow
	records int32 // which the batch cannot tell once its buffer is released
}

func (*appendErrand) Subject() string { return "append" }

// produceQueue is the unanswered produces of a connection, oldest first.
type produceQueue struct {
	calls []*produceCall
	bytes int
	spare []*produceCall
}

// maxSpareRows keeps a connection from hoarding the memory of one wide request.
const maxSpareRows = 256

func (q *produceQueue) hasRoom() bool {
	return len(q.calls) < maxProduces && q.bytes < maxProduceBytes && q.admitting() == nil
}

// admitting returns the call that has rows left to admit, which can only be the newest.
func (q *produceQueue) admitting() *produceCall {
	if n := len(q.calls); n > 0 && q.calls[n-1].frame != nil {
		return q.calls[n-1]
	}
	return nil
}

func (call *produceCall) releaseFrame() {
	call.frame.Release()
	call.frame = nil
}

func (call *produceCall) clearErrands() {
	for i := range call.errands {
		e := &call.errands[i]
		clear(e.batches)
		*e = appendErrand{batches: e.batches[:0]}
	}
}

func (q *produceQueue) newCall(shards int) *produceCall {
	if last := len(q.spare) - 1; last >= 0 {
		call := q.spare[last]
		q.spare = q.spare[:last]
		return call
	}
	return &produceCall{errands: make([]appendErrand, shards)}
}

func (q *produceQueue) recycle(call *produceCall) {
	q.bytes -= call.size
	clear(call.Rows)
	call.clearErrands()
	if cap(call.Rows) <= maxSpareRows {
		q.spare = append(q.spare, call)
	}
}

// produce validates each batch where it lies in the read buffer, and sends it on
// without waiting for earlier produces.
func (c *connection) produce(body []byte) error {
	if c.header.Version < wire.MinProduceVersion {
		return fmt.Errorf("versions below %d carry a record format that is not stored; upgrade the client", wire.MinProduceVersion)
	}
	if err := c.payDebts(quota.Produced); err != nil {
		return err
	}
	call := c.produces.newCall(len(c.broker.shards))
	if err := call.Read(&c.header, body); err != nil {
		return err
	}
	call.header, call.size, call.frame, call.admitted, call.named, call.inflates = c.header, len(body), c.in.Retain(), 0, 0, false
	call.startedAt = c.tally.startedAt
	c.produces.calls, c.produces.bytes = append(c.produces.calls, call), c.produces.bytes+call.size
	if c.charge(quota.Produced, int64(call.size)) {
		c.meter.produce = call
		call.away++
	}
	c.admitSlice(call)
	return nil
}

// continueProduce admits the next slice of a request, once the last one is back.
func (c *connection) continueProduce() {
	if call := c.produces.admitting(); call != nil && call.away == 0 && !c.resuming {
		call.clearErrands()
		c.admitSlice(call)
	}
}

func (c *connection) admitSlice(call *produceCall) {
	if call.inflates {
		spent, ok := c.purse.afford(record.MaxDecompressedBatchBytes, int64(len(call.frame.Bytes())), c.env.Clock.Now())
		if !ok {
			return
		}
		defer c.purse.refund(&spent)
	}
	image, codecs := c.image(), record.BorrowCodecs(c.env.Memory)
	codecs.Frugal = c.purse.budget != nil && !call.inflates
	for call.inflates = false; call.admitted < len(call.Rows) && codecs.Work() < admitSliceBytes; call.admitted++ {
		row := &call.Rows[call.admitted]
		if row.Err = c.admitBatch(call, row, image, codecs); codecs.Starved {
			call.inflates = true
			break
		} else if row.Err != nil {
			named := min(len(row.Err.Records), maxNamedRecords-call.named)
			row.Err.Records, call.named = append([]kafka.RecordError(nil), row.Err.Records[:named]...), call.named+named
		}
	}
	c.runCost += codecs.Work()
	c.env.Memory.PutScratch(codecs)

	for shard := range call.errands {
		if e := &call.errands[shard]; len(e.batches) > 0 {
			call.frame.Retain()
			e.errand, e.produce, e.buffer = errand{c.env.Mail.Self(), image}, call, call.frame
			e.everyReplica, e.timeout = call.Acks == -1, time.Duration(call.TimeoutMs)*time.Millisecond
			e.version, e.transactionalID = call.header.Version, call.TransactionalID
			call.away++
			c.dispatch(shard, e)
		}
	}
	if call.admitted == len(call.Rows) {
		call.releaseFrame()
	} else {
		c.yield()
	}
}

func (c *connection) admitBatch(call *produceCall, row *wire.ProduceRow, image *metadata.Image, codecs *record.Codecs) *kafka.Error {
	to, code := c.broker.route(image, row.Topic, call.header.NamesTopicsByID(), row.Partition)
	switch {
	case call.TransactionalID != "" && !c.mayTransact(call.TransactionalID):
		return c.denied(acl.Write, acl.TransactionalID)
	case !c.mayReach(image, row.Topic, call.header.NamesTopicsByID()):
		return c.denied(acl.Write, acl.Topic)
	case code != kafka.None:
		return code.Errorf("There is no such topic or partition.")
	case call.Acks < -1 || call.Acks > 1:
		return kafka.InvalidRequiredAcks.Errorf("acks is %d, and must be 0, 1 or -1 for all.", call.Acks)
	case metadata.Internal(to.topic.Name):
		return kafka.InvalidTopic.Errorf("Clients cannot append to the internal topic %s.", to.topic.Name)
	}
	batch, err := codecs.Admit(row.Records, to.topic.Settings, call.header.Version, c.env.Clock.WallMs())
	if err != nil {
		return err
	}
	// Whoever may choose the offsets could also have turned that on.
	if to.topic.Settings.KeepsOffsets && !c.may(acl.AlterConfigs, acl.Topic, to.topic.Name) {
		return c.denied(acl.AlterConfigs, acl.Topic)
	}
	if batch.Transactional() && (call.TransactionalID == "" || len(call.TransactionalID) > txn.MaxIDBytes) {
		return kafka.TransactionalIDAuthorizationFailed.Errorf("A transactional batch needs a transactional id of 1 to %d bytes.", txn.MaxIDBytes)
	}
	if grown := len(batch) - len(row.Records); grown > 0 { // by compression.type
		call.size, c.produces.bytes = call.size+grown, c.produces.bytes+grown
	}
	e := &call.errands[to.shard]
	e.batches = append(e.batches, appending{to.key, batch, row, batch.Count()})
	return nil
}

// answerProduces replies to those at the head of the queue that are done.
func (c *connection) answerProduces() {
	q, done := &c.produces, 0
	for ; done < len(q.calls) && q.calls[done].away == 0 && q.calls[done].frame == nil && !c.closed; done++ {
		c.answerProduce(q.calls[done])
		q.recycle(q.calls[done])
	}
	q.calls = slices.Delete(q.calls, 0, done)
}

func (c *connection) answerProduce(call *produceCall) {
	var refused *wire.ProduceRow
	for i := range call.Rows {
		if row := &call.Rows[i]; row.Err != nil {
			if refused = cmp.Or(refused, row); row.Err.Code == kafka.StorageError && call.header.Version < 4 { // which would not know to retry
				row.Err = &kafka.Error{Code: kafka.NotLeaderOrFollower, Message: row.Err.Message}
			}
			row.Hint = c.hint(row.Err.Code, row.Topic, call.header.NamesTopicsByID(), row.Partition, &call.Hints)
		}
	}
	if c.countRequest("Produce", call.startedAt); call.Acks != 0 {
		c.out.ReplyProduce(&call.header, &call.Produce)
	}
	// A leader that has moved is no news to the operator.
	if refused != nil && (call.Acks == 0 || refused.Err.Code != kafka.NotLeaderOrFollower) {
		c.reportRefusal(call, refused)
	}
}

func (c *connection) reportRefusal(call *produceCall, row *wire.ProduceRow) {
	topic := row.Topic.Name
	if call.header.NamesTopicsByID() {
		topic = row.Topic.ID.String()
		if t := c.image().TopicByID(row.Topic.ID); t != nil {
			topic = t.Name
		}
	}
	partition := kafka.TopicPartition{Topic: topic, Partition: row.Partition}
	if call.Acks == 0 {
		// Closing is the only way to tell a client that reads no replies.
		c.fail(&call.header, fmt.Errorf("a produce to %s with acks=0 failed: %w", partition, row.Err))
		return
	}
	c.complain(&call.header, slog.String("partition", partition.String()), slog.Any("error", row.Err))
}
