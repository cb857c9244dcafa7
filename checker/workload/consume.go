package workload

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/checker"
)

const (
	// Consumers have ids of their own in a history.
	firstConsumer = 100
	maxFetchBytes = 4 << 20
	retryPause    = 100 * time.Millisecond
)

func (r *Recording) consumerOptions() []kgo.Opt {
	return []kgo.Opt{kgo.ConsumeTopics(r.options.Topic), kgo.FetchMaxBytes(maxFetchBytes), kgo.FetchMaxWait(200 * time.Millisecond)}
}

// Consume starts a consumer that reads all partitions from their start.
func (r *Recording) Consume() error {
	client, err := r.keep(r.consumerOptions()...)
	if err != nil {
		return err
	}
	r.mu.Lock()
	id, called := firstConsumer+r.consumers, r.now()
	r.consumers++
	r.mu.Unlock()
	r.loops.Go(func() {
		// To read more than was sent breaks a promise already, and might never end.
		for read, sent := 0, 0; read <= sent; {
			fetches := client.PollFetches(r.running)
			if r.running.Err() != nil {
				return
			}
			r.mu.Lock()
			r.notePoll(id, called, fetches)
			read, sent, called = read+fetches.NumRecords(), r.progress.Sent, r.now()
			r.mu.Unlock()
			if fetches.Err() != nil {
				sleep(r.running, retryPause)
			}
		}
	})
	return nil
}

func (r *Recording) notePoll(id int, called checker.Time, fetches kgo.Fetches) {
	if err := fetches.Err(); err != nil {
		r.note(fmt.Errorf("a consumer: %w", err))
	}
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		if len(fetched.Records) == 0 || int(fetched.Partition) >= r.options.Partitions {
			return
		}
		poll := checker.Poll{Client: id, Call: called, Return: r.now(), Entries: make([]checker.Entry, len(fetched.Records))}
		for i, record := range fetched.Records {
			poll.Entries[i] = checker.Entry{Offset: record.Offset, Value: r.nameOf(record.Value)}
		}
		p := r.history.Partitions[fetched.Partition]
		p.Polls = append(p.Polls, poll)
		r.progress.Read += len(poll.Entries)
	})
}
