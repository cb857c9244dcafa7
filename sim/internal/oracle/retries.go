package oracle

import (
	"slices"
	"time"

	"odradek/node/client"
)

// CheckDenial judges a broker that has refused, for its sequence or epoch, a batch that was sent so long ago.
// It must not have had the batch all the while: Kafka's clients would send it again under a new epoch.
func (o *Oracle) CheckDenial(wanted client.Partition, first string, broker int32, ago time.Duration) {
	p := o.find(wanted)
	if p == nil {
		return
	}
	r, sent := p.replica(broker), o.world.Now().Add(-ago)
	for _, b := range r.log.stored {
		if !r.removed && b.foundAt < sent && slices.ContainsFunc(p.entriesOf(b), func(e entry) bool { return Identity(e.Record) == first }) {
			p.fail("retry-refused", "node %d has %q at offset %d, and has refused its retry", broker, first, b.base())
		}
	}
}
