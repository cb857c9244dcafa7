package controller

import (
	"math/rand/v2"

	"odradek/node/internal/call"
	"odradek/node/internal/metadata"
)

// A Decision gathers the records that answer one request.
type Decision struct {
	*metadata.Draft
	// Unclean counts its elections of leaders that may lack committed records.
	Unclean int

	random rand.Source
}

// Decide starts a decision over an image, which must hold all that was decided
// before, committed or not.
func Decide(image *metadata.Image, random rand.Source) *Decision {
	return &Decision{Draft: image.Draft(), random: random}
}

// record applies what the decision has already checked against the image.
func (d *Decision) record(r metadata.Record) {
	if err := d.Apply(r); err != nil {
		panic("controller: decided on a record that does not fit the image: " + err.Error())
	}
}

// Confirm adds a record that changes nothing, so that the reply waits until all that the store has been given is committed.
func (d *Decision) Confirm() { d.record(metadata.Record{Cluster: new(d.Cluster)}) }

// producerIDBlock is how many ids a broker can hand out for one record.
const producerIDBlock = 1000

// AllocateProducerIDs sets aside ids that nobody else gets.
func (d *Decision) AllocateProducerIDs() call.ProducerIDs {
	first, end := d.NextProducerID, d.NextProducerID+producerIDBlock
	d.record(metadata.Record{NextProducerID: &end})
	return call.ProducerIDs{Next: first, End: end}
}

// distinct returns the first item of each key in order, and the keys that repeat.
func distinct[T any, K comparable](items []T, key func(T) K) (first []T, repeated map[K]bool) {
	repeated = make(map[K]bool, len(items))
	for _, item := range items {
		_, seen := repeated[key(item)]
		if repeated[key(item)] = seen; !seen {
			first = append(first, item)
		}
	}
	return first, repeated
}
