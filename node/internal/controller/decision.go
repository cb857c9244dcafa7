package controller

import (
	"math/rand/v2"
	"slices"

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

// metadataVersion is Kafka 4.4's. Tools read it to learn what a cluster can do.
const metadataVersion = 33

// Features returns the levels that this release supports, and gives to a new cluster.
func Features() []metadata.Feature {
	return []metadata.Feature{{Name: "metadata.version", Level: metadataVersion}, {Name: "transaction.version", Level: 2}}
}

// Found gives a new cluster its identity.
func (d *Decision) Found(clusterID string) {
	d.record(metadata.Record{Cluster: &metadata.Cluster{ID: clusterID, Features: Features()}})
}

// Upgrade gives a cluster the features that the release which founded it did not have.
func (d *Decision) Upgrade() {
	c := d.Cluster
	for _, f := range Features() {
		if !slices.ContainsFunc(c.Features, func(had metadata.Feature) bool { return had.Name == f.Name }) {
			c.Features = append(slices.Clone(c.Features), f)
		}
	}
	if len(c.Features) > len(d.Cluster.Features) {
		d.record(metadata.Record{Cluster: &c})
	}
}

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
