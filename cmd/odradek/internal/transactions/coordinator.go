package transactions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// none stands where Kafka's tool has no number to print.
const none = "None"

// A Listing says which transactional ids to list.
type Listing struct {
	LongerThanMs int64  // negative for all
	Pattern      string // empty for all
}

// Print prints what the brokers that answer coordinate, and returns an error for each other.
func (l Listing) Print(ctx context.Context, s client.Session) (problems error) {
	request := &kmsg.ListTransactionsRequest{DurationFilterMillis: l.LongerThanMs}
	if l.Pattern != "" {
		request.TransactionalIDPattern = &l.Pattern
	}
	t := table.New("TransactionalId Coordinator ProducerId TransactionState")
	for _, shard := range s.Client.RequestSharded(ctx, request) {
		rows, err := l.rows(shard.Resp, shard.Err)
		if err != nil {
			problems = multierr.Append(problems, fmt.Errorf("broker %d: %w", shard.Meta.NodeID, err))
		}
		for _, row := range rows {
			t.Add(row.TransactionalID, shard.Meta.NodeID, row.ProducerID, row.TransactionState)
		}
	}
	slices.SortFunc(t[1:], slices.Compare)
	return cmp.Or(t.Print(s.Out), problems)
}

func (l Listing) rows(answer kmsg.Response, err error) ([]kmsg.ListTransactionsResponseTransactionState, error) {
	if err != nil {
		return nil, err
	}
	response := answer.(*kmsg.ListTransactionsResponse)
	if l.LongerThanMs >= 0 && response.Version < 1 || l.Pattern != "" && response.Version < 2 {
		return nil, errors.New("it is too old for that filter")
	}
	return response.TransactionStates, kerr.ErrorForCode(response.ErrorCode)
}

func describe(ctx context.Context, s client.Session, id string) (kadm.DescribedTransaction, error) {
	all, err := kadm.NewClient(s.Client).DescribeTransactions(ctx, id)
	switch err = cmp.Or(err, all[id].Err); {
	case errors.Is(err, kerr.TransactionalIDNotFound):
		return all[id], fmt.Errorf("transactional id %q does not exist", id)
	case err != nil:
		return all[id], fmt.Errorf("transactional id %q: %w", id, err)
	}
	return all[id], nil
}

// Describe prints what its coordinator knows of an id.
func Describe(ctx context.Context, s client.Session, id string) error {
	d, err := describe(ctx, s, id)
	if err != nil {
		return err
	}
	started, duration := none, none
	if d.StartTimestamp >= 0 {
		started, duration = fmt.Sprint(d.StartTimestamp), fmt.Sprint(time.Now().UnixMilli()-d.StartTimestamp)
	}
	partitions := map[client.Partition]bool{}
	d.Topics.Each(func(topic string, index int32) { partitions[client.Partition{Topic: topic, Index: index}] = true })
	t := table.New("CoordinatorId TransactionalId ProducerId ProducerEpoch TransactionState TransactionTimeoutMs CurrentTransactionStartTimeMs TransactionDurationMs TopicPartitions")
	t.Add(d.Coordinator, id, d.ProducerID, d.ProducerEpoch, d.State, d.TimeoutMillis, started, duration, client.JoinPartitions(client.Sorted(partitions), ","))
	return t.Print(s.Out)
}

// Terminate fences an id's producer as a new instance would, which aborts its transaction.
func Terminate(ctx context.Context, s client.Session, id string) error {
	d, err := describe(ctx, s, id) // the request below would create an id that is mistyped
	if err != nil {
		return err
	}
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = &id, d.TimeoutMillis
	for deadline := time.Now().Add(s.Timeout); ; time.Sleep(20 * time.Millisecond) {
		response, err := request.RequestWith(ctx, s.Client)
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		switch {
		case err == nil:
			_, err = fmt.Fprintf(s.Out, "Fenced the producer of %s, which has no open transaction now.\n", table.Shown(id))
			return err
		case !errors.Is(err, kerr.ConcurrentTransactions):
			return fmt.Errorf("transactional id %q: %w", id, err)
		case time.Now().After(deadline):
			return fmt.Errorf("the transaction of %q is still ending after %v; describe shows the partitions that lack a marker", id, s.Timeout)
		}
	}
}
