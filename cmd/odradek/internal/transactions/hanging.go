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

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// owners is what the coordinators say of some producers, by producer id.
type owners map[int64]kadm.DescribedTransaction

func ownersOf(ctx context.Context, s client.Session, producers ...producer) (owners, error) {
	admin, found := kadm.NewClient(s.Client), owners{}
	var ids []int64
	for _, p := range producers {
		ids = append(ids, p.ProducerID)
	}
	if len(ids) == 0 { // which would ask for all
		return found, nil
	}
	listed, err := admin.ListTransactions(ctx, ids, nil)
	if err != nil || len(listed) == 0 {
		return found, err
	}
	described, err := admin.DescribeTransactions(ctx, listed.TransactionalIDs()...)
	for _, d := range described.Sorted() {
		if d.Err == nil {
			found[d.ProducerID] = d
		} else if !errors.Is(d.Err, kerr.TransactionalIDNotFound) {
			err = cmp.Or(err, fmt.Errorf("transactional id %q: %w", d.TxnID, d.Err))
		}
	}
	return found, err
}

// willEnd reports whether a coordinator owes the producer's partition a marker.
func (o owners) willEnd(p producer) bool {
	return o[p.ProducerID].Topics.Lookup(p.in.Topic, p.in.Index)
}

// FindHanging prints the open transactions that have been silent for longer than a time, and that no coordinator will end.
func FindHanging(ctx context.Context, s client.Session, scope Scope, silence time.Duration) error {
	all, err := scope.producers(ctx, s)
	if err != nil {
		return err
	}
	idle := func(p producer) time.Duration { return time.Since(time.UnixMilli(p.LastTimestamp)) }
	suspects := slices.DeleteFunc(all, func(p producer) bool { return !p.open() || idle(p) <= silence })
	known, err := ownersOf(ctx, s, suspects...)
	if err != nil {
		return err
	}
	t := table.New("Topic Partition ProducerId ProducerEpoch CoordinatorEpoch StartOffset LastTimestamp Duration(min)")
	for _, p := range slices.DeleteFunc(suspects, known.willEnd) {
		t.Add(p.in.Topic, p.in.Index, p.ProducerID, p.ProducerEpoch, p.CoordinatorEpoch, p.CurrentTxnStartOffset, p.LastTimestamp, int64(idle(p).Minutes()))
	}
	return t.Print(s.Out)
}

// A Marker names a transaction as a coordinator would.
type Marker struct {
	ProducerID       int64
	ProducerEpoch    int16
	CoordinatorEpoch int32
}

// AbortAt aborts the transaction that begins at an offset, if it hangs. One
// that does not could still commit in its other partitions.
func AbortAt(ctx context.Context, s client.Session, in client.Partition, offset int64) error {
	all, err := Scope{in.Topic, in.Index, Leaders}.producers(ctx, s)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(p producer) bool { return p.open() && p.CurrentTxnStartOffset == offset })
	if i < 0 {
		return fmt.Errorf("no open transaction begins at offset %d of %s; describe-producers shows those that are open", offset, in)
	}
	p := all[i]
	switch known, err := ownersOf(ctx, s, p); {
	case err != nil:
		return fmt.Errorf("cannot tell whether the transaction hangs: %w", err)
	case known.willEnd(p):
		return fmt.Errorf("the transaction of %q does not hang, and to abort it in one partition could tear it; force-terminate aborts it in all", known[p.ProducerID].TxnID)
	}
	return write(ctx, s, in, Marker{p.ProducerID, int16(p.ProducerEpoch), p.CoordinatorEpoch})
}

// Abort writes an abort marker, and asks no coordinator.
func Abort(ctx context.Context, s client.Session, in client.Partition, m Marker) error {
	if _, err := (Scope{in.Topic, in.Index, Leaders}).partitions(ctx, s); err != nil {
		return err
	}
	return write(ctx, s, in, m)
}

func write(ctx context.Context, s client.Session, in client.Partition, m Marker) error {
	// A producer that has had no marker yet shows the coordinator epoch -1.
	marker := kadm.TxnMarkers{ProducerID: m.ProducerID, ProducerEpoch: m.ProducerEpoch, CoordinatorEpoch: max(m.CoordinatorEpoch, 0)}
	marker.Topics.Add(in.Topic, in.Index)
	results, err := kadm.NewClient(s.Client).WriteTxnMarkers(ctx, marker)
	results.EachPartition(func(p kadm.TxnMarkersPartitionResponse) { err = cmp.Or(err, p.Err) })
	if err != nil {
		return fmt.Errorf("%s has not taken the marker of producer %d: %w", in, m.ProducerID, err)
	}
	_, err = fmt.Fprintf(s.Out, "Wrote an abort marker for producer %d to %s.\n", m.ProducerID, in)
	return err
}
