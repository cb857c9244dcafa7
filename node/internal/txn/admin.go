package txn

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/pattern"
)

func (c *Coordinator) describe(t *transaction, call *Call) *kafka.Error {
	if t == nil {
		return refusal(kafka.TransactionalIDNotFound)
	}
	row := kmsg.DescribeTransactionsResponseTransactionState{
		TransactionalID: t.id, State: t.state.String(), TimeoutMillis: int32(t.timeout.Milliseconds()), StartTimestamp: t.startedMs,
		ProducerID: int64(t.producer.ID), ProducerEpoch: int16(t.producer.Epoch),
	}
	open := stored{partitions: slices.DeleteFunc(slices.Clone(t.partitions), func(tp kafka.TopicPartition) bool { return t.ending() && !t.unmarked[tp] })}
	for _, topic := range open.topics() {
		row.Topics = append(row.Topics, kmsg.DescribeTransactionsResponseTransactionStateTopic(topic))
	}
	c.reply(call, &kmsg.DescribeTransactionsResponse{TransactionStates: []kmsg.DescribeTransactionsResponseTransactionState{row}})
	return nil
}

func (c *Coordinator) list(call *Call, req *kmsg.ListTransactionsRequest) *kafka.Error {
	var text string
	if req.TransactionalIDPattern != nil {
		text = *req.TransactionalIDPattern
	}
	ids, err := pattern.Compile(text)
	if err != nil {
		return err
	}
	resp, nowMs := &kmsg.ListTransactionsResponse{}, c.env.Clock.WallMs()
	states, producers := slices.Sorted(slices.Values(req.StateFilters)), slices.Sorted(slices.Values(req.ProducerIDFilters))
	for _, t := range c.ids.Values() {
		_, inStates := slices.BinarySearch(states, t.state.String())
		_, inProducers := slices.BinarySearch(producers, int64(t.producer.ID))
		switch {
		case len(states) > 0 && !inStates, len(producers) > 0 && !inProducers, ids != nil && !ids.MatchString(t.id):
		case req.Version >= 1 && req.DurationFilterMillis >= 0 && nowMs-t.startedMs <= req.DurationFilterMillis:
		default:
			resp.TransactionStates = append(resp.TransactionStates, kmsg.ListTransactionsResponseTransactionState{
				TransactionalID: t.id, ProducerID: int64(t.producer.ID), TransactionState: t.state.String(),
			})
		}
	}
	c.reply(call, resp)
	return nil
}

func unknownStates(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(kmsg.TransactionStateStrings(), name) })
}
