package workload

import (
	"errors"
	"hash/crc32"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/checker"
	"odradek/node/client"
	"odradek/sim/internal/oracle"
)

// compacts reports whether a topic's records need keys.
func (l *Workload) compacts(topic string) bool {
	settings := l.oracle.Cleanup(topic)
	return settings != nil && settings.Compact
}

// keyedRecordOf is recordOf for a compacted topic. A few keys are hot, and the others
// are rare enough for a tombstone to be their last record for a while.
func keyedRecordOf(value []byte) client.Record {
	hash := crc32.ChecksumIEEE(value)
	keys := [...]uint32{3, 40, 40}[hash>>8%3]
	record := client.Record{Key: strconv.AppendUint([]byte("key-"), uint64(hash>>16%keys), 10), Value: value}
	if hash%3 == 0 {
		record.Value, record.Headers = nil, []client.Header{{Key: oracle.TombstoneHeader, Value: value}}
	}
	return record
}

// checkSkips requires the offsets that a fetch has passed over to be compacted, markers, or aborted.
func (r *reader) checkSkips(f client.Fetched) {
	records := f.Records
	for offset := r.position; offset < f.Position; offset++ {
		if len(records) > 0 && records[0].Offset == offset {
			records = records[1:]
		} else if !r.agent.oracle.Passable(r.partition, offset, r.agent.options.ReadCommitted) {
			r.agent.fail(string(checker.PollSkip), "%s: a fetch from offset %d passed over %d", r.history.Name, r.position, offset)
			return
		}
	}
}

func (r *reader) deleted(offset int64) bool {
	_, highest := r.agent.oracle.Start(r.partition)
	return offset < highest
}

// seekStart is what auto.offset.reset=earliest does.
func (r *reader) seekStart() {
	start, _ := r.agent.oracle.Start(r.partition)
	r.foretold = true
	if r.seek(start); r.onRecords != nil {
		r.onRecords()
	}
}

// deleteRecords asks a partition's leader to delete a share of what is committed.
func (o *operator) deleteRecords(p client.Partition, percent int, done func(error)) {
	state, _ := o.oracle.State(p)
	if state.Leader <= 0 || o.plan.Topic(p.Topic).Churn > 0 {
		done(errors.New("it has no leader to ask"))
		return
	}
	before := o.oracle.End(p) * int64(percent) / 100
	acknowledged := o.oracle.AllowDeleting(p, before)
	request := &kmsg.DeleteRecordsRequest{TimeoutMillis: 500, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: p.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: p.Index, Offset: before}}},
	}}
	o.client.Request(o.plan.Address(state.Leader), request, func(response kmsg.Response, err error) {
		if err == nil {
			err = kerr.ErrorForCode(response.(*kmsg.DeleteRecordsResponse).Topics[0].Partitions[0].ErrorCode)
		}
		if err == nil {
			acknowledged()
		}
		done(err)
	})
}
