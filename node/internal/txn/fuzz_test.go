package txn

import (
	"bytes"
	"testing"

	"odradek/node/internal/kafka"
)

func FuzzStoredTransactions(f *testing.F) {
	f.Add((&stored{producer: Producer{ID: 1}, last: Producer{ID: 2}, state: prepareCommit, bumped: true, partitions: []kafka.TopicPartition{{Topic: "t"}}}).encode())
	f.Fuzz(func(t *testing.T, value []byte) {
		s, ok := decode(value)
		if !ok {
			return
		}
		written := s.encode()
		if again, ok := decode(written); !ok || !bytes.Equal(again.encode(), written) {
			t.Errorf("%+v is read back as %+v", s, again)
		}
	})
}
