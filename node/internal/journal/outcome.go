package journal

import (
	"unicode/utf16"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// An Outcome is what one step of a coordinator has decided about one key.
type Outcome struct {
	Key     string
	Records record.Builder
	// Pending puts the records into this producer's open transaction.
	Pending *Producer
	Replies []Reply
	// Confirm has the replies wait for a batch even if there are no records. A deposed leader cannot replicate one.
	Confirm bool
}

func (o *Outcome) batch(nowMs int64) (record.Batch, error) {
	if o.Records.Count() == 0 {
		return record.Blank(nowMs), nil
	}
	batch, err := o.Records.Build(nil, record.None)
	if err == nil && o.Pending != nil {
		batch.SetTransaction(o.Pending.ID, o.Pending.Epoch, -1)
	}
	return batch, err
}

// A Producer is an id in one of its epochs.
type Producer struct {
	ID    kafka.ProducerID
	Epoch kafka.ProducerEpoch
}

// A Reply is something that a coordinator has been asked, or has to say.
type Reply interface {
	// Refuse puts an error in place of what it says.
	Refuse(*kafka.Error)
	// Writes reports whether it is in vain while nothing can be replicated.
	Writes() bool
}

// PartitionFor is Kafka's choice for a group or a transactional id, by Java's hash of a string.
func PartitionFor(key string, partitions int) int32 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(key)) {
		hash = 31*hash + int32(unit)
	}
	return max(hash, -hash, 0) % int32(partitions)
}

// ForListing is the code for a list that lacks a partition's part. A shorter list
// would look whole, and Java asks again for transactions only if a coordinator is loading.
func ForListing(code kafka.Code) kafka.Code {
	if code == kafka.NotCoordinator {
		return kafka.CoordinatorLoadInProgress
	}
	return code
}
