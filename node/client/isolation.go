package client

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/record"
)

// isolationLevel is the value in Fetch and ListOffsets.
func (o *Options) isolationLevel() int8 {
	if o.ReadCommitted {
		return 1
	}
	return 0
}

// withoutAborted returns the batches of a row but for those of the aborted transactions that it lists.
// Each of those lasts from its first offset to its producer's next abort marker.
func withoutAborted(row *kmsg.FetchResponseTopicPartition) []byte {
	if len(row.AbortedTransactions) == 0 {
		return row.RecordBatches
	}
	aborted, kept := slices.Clone(row.AbortedTransactions), make([]byte, 0, len(row.RecordBatches))
	for batch := range record.Batches(row.RecordBatches) {
		covers := func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
			return t.ProducerID == int64(batch.ProducerID()) && t.FirstOffset <= int64(batch.LastOffset())
		}
		if marker, ok := batch.Marker(); ok && !marker.Commit {
			aborted = slices.DeleteFunc(aborted, covers)
		}
		// A marker is kept so that its checksum is tested.
		if batch.Control() || !batch.Transactional() || !slices.ContainsFunc(aborted, covers) {
			kept = append(kept, batch...)
		}
	}
	return kept
}
