package wire

import (
	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// The session epochs with a meaning of their own (KIP-227).
const (
	NewSession int32 = 0
	NoSession  int32 = -1
)

// A Fetch is the request of a consumer or a follower.
type Fetch struct {
	// Replica is negative for a consumer. A follower also says which life of it asks (KIP-903).
	Replica                       kafka.BrokerID
	ReplicaEpoch                  kafka.BrokerEpoch
	Rack                          string
	MaxWaitMs, MinBytes, MaxBytes int32
	ReadCommitted                 bool
	SessionID, SessionEpoch       int32
	Rows                          []FetchRow
	Forgotten                     []FetchKey

	topic Topic // the last one read
}

// A FetchKey is a partition as a Fetch names it.
type FetchKey struct {
	Topic     Topic
	Partition int32
}

// A FetchRow is what a Fetch asks of one partition.
type FetchRow struct {
	FetchKey
	CurrentLeaderEpoch kafka.LeaderEpoch
	Offset             kafka.Offset
	LastFetchedEpoch   kafka.LeaderEpoch
	MaxBytes           int32
	// Only a follower sets these.
	LogStartOffset kafka.Offset
	Copy           Copy
}

// A FetchResult is a partition's row in the reply.
type FetchResult struct {
	FetchKey
	Code           kafka.Code
	HighWatermark  kafka.Offset
	LastStable     kafka.Offset
	LogStartOffset kafka.Offset
	Records        env.Range
	Aborted        []Aborted // for read_committed
	// Diverged says that the fetcher holds records that this log does not: the
	// two agree only as far as DivergingEpoch goes here, to DivergingEnd.
	Diverged       bool
	DivergingEpoch kafka.LeaderEpoch
	DivergingEnd   kafka.Offset
	// Redirected sends a consumer to the replica Nearest (KIP-392).
	Redirected bool
	Nearest    kafka.BrokerID
	Hint       Hint
	// Only a follower gets these. An origin comes with an error, and says where to start afresh.
	Compaction Compaction
	Origin     []byte
}

// Aborted is a transaction whose records a consumer is to skip, up to its marker.
type Aborted struct {
	Producer kafka.ProducerID
	First    kafka.Offset
}

// Read decodes a request into f, reusing its memory.
func (f *Fetch) Read(h *Header, body []byte) error {
	r := reader{kbin.Reader{Src: body}, h.Flexible}
	f.Replica, f.ReplicaEpoch = kafka.NoBroker, kafka.NoBrokerEpoch
	if h.Version <= 14 {
		f.Replica = kafka.BrokerID(r.Int32())
	}
	f.MaxWaitMs, f.MinBytes, f.MaxBytes, f.ReadCommitted = r.Int32(), r.Int32(), r.Int32(), r.Int8() == 1
	f.SessionID, f.SessionEpoch = 0, NoSession
	if h.Version >= 7 {
		f.SessionID, f.SessionEpoch = r.Int32(), r.Int32()
	}
	f.Rows, f.Forgotten = f.Rows[:0], f.Forgotten[:0]
	err := f.readTopics(h, &r, func(key FetchKey) { f.Rows = append(f.Rows, r.fetchRow(h, key)) })
	if err == nil && h.Version >= 7 {
		err = f.readTopics(h, &r, func(key FetchKey) { f.Forgotten = append(f.Forgotten, key) })
	}
	if err != nil {
		return err
	}
	if h.Version >= 11 {
		f.Rack = r.text(f.Rack)
	} else {
		f.Rack = ""
	}
	const replicaTag = 1
	if state := r.tagged(replicaTag); state != nil && h.Version >= 15 {
		r := kbin.Reader{Src: state}
		if f.Replica, f.ReplicaEpoch = kafka.BrokerID(r.Int32()), kafka.BrokerEpoch(r.Int64()); !r.Ok() {
			return ErrMalformed
		}
	}
	return r.err()
}

func (f *Fetch) readTopics(h *Header, r *reader, partition func(FetchKey)) error {
	for topics := r.length(); topics > 0 && r.Ok(); topics-- {
		if err := r.topic(h, &f.topic); err != nil {
			return err
		}
		for rows := r.length(); rows > 0 && r.Ok(); rows-- {
			if len(f.Rows)+len(f.Forgotten) == MaxPartitions {
				return errTooManyPartitions
			}
			partition(FetchKey{f.topic, r.Int32()})
		}
		r.tags()
	}
	return nil
}

func (r *reader) fetchRow(h *Header, key FetchKey) FetchRow {
	row := FetchRow{FetchKey: key, CurrentLeaderEpoch: kafka.NoLeaderEpoch, LastFetchedEpoch: kafka.NoLeaderEpoch}
	if h.Version >= 9 {
		row.CurrentLeaderEpoch = max(kafka.LeaderEpoch(r.Int32()), kafka.NoLeaderEpoch)
	}
	row.Offset = kafka.Offset(r.Int64())
	if h.Version >= 12 {
		row.LastFetchedEpoch = kafka.LeaderEpoch(r.Int32())
	}
	if h.Version >= 5 {
		row.LogStartOffset = kafka.Offset(r.Int64())
	}
	row.MaxBytes = r.Int32()
	row.Copy.Synced, row.Copy.Purged = readPair(r.tagged(compactionTag))
	return row
}

// A FetchReply answers a Fetch. Code is an error of the session.
type FetchReply struct {
	Code          kafka.Code
	SessionID     int32
	ReadCommitted bool
	Results       []*FetchResult
	Hints         Hints
	ThrottleMs    int32
}

// ReplyFetch appends a reply, and takes the ranges out of its results.
func (o *Output) ReplyFetch(h *Header, reply *FetchReply) {
	o.begin(h)
	o.int32(reply.ThrottleMs)
	if h.Version >= 7 {
		o.int16(int16(reply.Code))
		o.int32(reply.SessionID)
	}
	rows := reply.Results
	o.byTopic(h, len(rows), func(i int) *Topic { return &rows[i].Topic }, func(i int) { o.fetchResult(h, rows[i], reply.ReadCommitted) })
	o.hintedBrokers(reply.Hints, h.Version >= firstFetchBrokersVersion)
	o.end()
}

func (o *Output) fetchResult(h *Header, result *FetchResult, readCommitted bool) {
	o.int32(result.Partition)
	o.int16(int16(result.Code))
	o.int64(int64(result.HighWatermark))
	o.int64(int64(result.LastStable))
	if h.Version >= 5 {
		o.int64(int64(result.LogStartOffset))
	}
	if readCommitted {
		o.length(len(result.Aborted))
		for _, txn := range result.Aborted {
			o.int64(int64(txn.Producer))
			o.int64(int64(txn.First))
			o.noTags()
		}
	} else {
		o.length(-1)
	}
	if nearest := kafka.NoBroker; h.Version >= 11 {
		if result.Redirected {
			nearest = result.Nearest
		}
		o.int32(int32(nearest))
	}
	o.records(&result.Records)
	switch {
	case !h.Flexible:
	case result.Diverged:
		const tags, tag, tagBytes = 1, 0, 4 + 8 + 1
		o.bytes = append(o.bytes, tags, tag, tagBytes)
		o.int32(int32(result.DivergingEpoch))
		o.int64(int64(result.DivergingEnd))
		o.noTags()
	case result.Origin != nil:
		o.onlyTag(originTag, result.Origin)
	case result.Compaction != Compaction{}:
		o.onlyTag(compactionTag, appendPair(make([]byte, 0, 16), result.Compaction.Sparse, result.Compaction.Replicated))
	default:
		o.hint(1, result.Hint, true)
	}
}
