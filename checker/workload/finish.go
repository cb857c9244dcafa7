package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/checker"
)

const (
	// sealer is the client that writes each partition's last record.
	sealer = -1
	// goneAfter is how long the brokers must deny the topic. One that has just started may do so by mistake.
	goneAfter = 5 * time.Second
)

var errGone = errors.New("the topic is gone")

// Finish ends the load, and judges it. It waits for the outstanding answers,
// for a last write to each partition, and for the logs, each for at most patience.
//
// An error says that there is no verdict, and why. The report then has only its Progress.
func (r *Recording) Finish(patience time.Duration) (Report, error) {
	r.stop()
	r.loops.Wait()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if p := r.Progress(); p.Acknowledged+p.Failed == p.Sent {
			break
		}
	}
	r.Close()
	report := Report{Progress: r.Progress()}

	ends, err := r.seal(patience)
	if report.TopicGone = errors.Is(err, errGone); err != nil && !report.TopicGone {
		return report, fmt.Errorf("cannot write a last record to each partition within %v: %w", patience, err)
	}
	if !report.TopicGone {
		if err := retry(patience, func(ctx context.Context) error { return r.readLogs(ctx, ends) }); err != nil {
			return report, fmt.Errorf("cannot read the topic back within %v: %w", patience, err)
		}
	}
	return r.judge(report)
}

// retry repeats an attempt until it succeeds, the topic is gone, or patience ends.
func retry(patience time.Duration, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for before := error(nil); ; {
		err := attempt(ctx)
		switch {
		case err == nil || errors.Is(err, errGone):
			return err
		case ctx.Err() != nil: // an attempt that was cut short has less to tell
			return cmp.Or(before, err)
		case !sleep(ctx, retryPause):
			return err
		}
		before = err
	}
}

// seal returns, for each partition, an offset that all acknowledged records lie before.
func (r *Recording) seal(patience time.Duration) (ends []int64, err error) {
	ends = make([]int64, r.options.Partitions)
	attempt, known := 0, time.Now()
	return ends, retry(patience, func(ctx context.Context) error {
		attempt++
		err := r.sealOnce(ctx, fmt.Sprint("end/", attempt), ends)
		if !errors.Is(err, kerr.UnknownTopicOrPartition) || slices.Max(ends) > 0 {
			known = time.Now()
		} else if time.Since(known) > min(goneAfter, patience/2) {
			return errGone
		}
		return err
	})
}

// sealOnce writes to the partitions that have no end yet.
func (r *Recording) sealOnce(ctx context.Context, name string, ends []int64) (failure error) {
	client, err := r.connect(r.producerOptions()...)
	if err != nil {
		return err
	}
	defer client.Close()
	answers, awaited := make(chan func(), len(ends)), 0
	for partition, end := range ends {
		if end > 0 {
			continue
		}
		awaited++
		r.mu.Lock()
		acknowledge := r.call(sealer, partition, name)
		r.mu.Unlock()
		producerOf(client)(int32(partition), r.pad(name), func(offset int64, err error) {
			answers <- func() {
				if err == nil && offset < 0 {
					err = errors.New("the broker named no offset")
				}
				if err != nil {
					failure = fmt.Errorf("partition %d: %w", partition, err)
					return
				}
				acknowledge(offset)
				ends[partition] = offset + 1
			}
		})
	}
	for range awaited {
		select {
		case take := <-answers:
			r.mu.Lock()
			take()
			r.mu.Unlock()
		case <-ctx.Done():
			return fmt.Errorf("partition %d does not acknowledge", slices.Index(ends, 0))
		}
	}
	return failure
}

// readLogs fills in what each partition holds, from nothing.
func (r *Recording) readLogs(ctx context.Context, ends []int64) error {
	partitions := r.history.Partitions
	for i, p := range partitions {
		// There is room for duplicates, but not for a log of any length.
		if p.Log = nil; ends[i] > 4*int64(len(p.Appends))+1000 {
			return fmt.Errorf("partition %d ends at offset %d after only %d records, so it has another writer", i, ends[i], len(p.Appends))
		}
	}
	client, err := r.connect(append(r.consumerOptions(), kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()), kgo.ConsumeResetOffset(kgo.NoResetOffset()))...)
	if err != nil {
		return err
	}
	defer client.Close()
	for i, p := range partitions {
		for int64(len(p.Log)) < ends[i] {
			fetches := client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return fmt.Errorf("partition %d is at offset %d of %d: %w", i, len(p.Log), ends[i], err)
			}
			for record := range fetches.RecordsAll() {
				if int(record.Partition) < len(ends) {
					r.store(record, ends[record.Partition])
				}
			}
		}
	}
	return nil
}

func (r *Recording) store(record *kgo.Record, end int64) {
	p := r.history.Partitions[record.Partition]
	// An offset that a consumer is not shown is as good as a marker, unless it was acknowledged.
	for int64(len(p.Log)) < min(record.Offset, end) {
		p.Log = append(p.Log, checker.Marker(0, false))
	}
	if record.Offset == int64(len(p.Log)) && record.Offset < end {
		p.Log = append(p.Log, r.nameOf(record.Value))
	}
}
