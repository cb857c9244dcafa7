package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// metadataVersion is Kafka 4.4's. Tools read it to learn what a cluster can do.
const metadataVersion = 33

// Features returns the levels that this release supports, and gives to a new cluster.
func Features() []metadata.Feature {
	return []metadata.Feature{
		{Name: "metadata.version", Level: metadataVersion}, {Name: metadata.OwnFeature, Level: metadata.NewestLevel}, {Name: "transaction.version", Level: 2},
	}
}

// Found gives a new cluster its identity.
func (d *Decision) Found(clusterID string) {
	d.record(metadata.Record{Cluster: &metadata.Cluster{ID: clusterID, Features: Features()}})
}

// Upgrade gives a cluster those of Kafka's features that the release which founded it did not have. Our own is the operator's to raise.
func (d *Decision) Upgrade() {
	for _, f := range Features() {
		if f.Name != metadata.OwnFeature && d.Cluster.Level(f.Name) == 0 {
			d.finalize(f)
		}
	}
}

func (d *Decision) finalize(f metadata.Feature) {
	c := d.Cluster
	c.Features = append(slices.DeleteFunc(slices.Clone(c.Features), func(had metadata.Feature) bool { return had.Name == f.Name }), f)
	d.record(metadata.Record{Cluster: &c})
}

// UpdateFeatures makes all of the changes, or none (KIP-584). Behind lists the controllers that are not known to support a level.
func (d *Decision) UpdateFeatures(req *kmsg.UpdateFeaturesRequest, behind func(level int16) []kafka.BrokerID) *kmsg.UpdateFeaturesResponse {
	resp := kmsg.NewPtrUpdateFeaturesResponse()
	for _, u := range req.FeatureUpdates {
		if err := d.checkLevel(u.Feature, u.MaxVersionLevel, behind); err != nil {
			resp.ErrorCode, resp.ErrorMessage = err.Wire()
			return resp
		}
	}
	for _, u := range req.FeatureUpdates {
		resp.Results = append(resp.Results, kmsg.UpdateFeaturesResponseResult{Feature: u.Feature})
		if !req.ValidateOnly && u.MaxVersionLevel != d.Cluster.Level(u.Feature) {
			d.finalize(metadata.Feature{Name: u.Feature, Level: u.MaxVersionLevel})
		}
	}
	return resp
}

func (d *Decision) checkLevel(name string, level int16, behind func(int16) []kafka.BrokerID) *kafka.Error {
	switch now := d.Cluster.Level(name); {
	case level == now:
		return nil
	case name != metadata.OwnFeature:
		return kafka.InvalidUpdateVersion.Errorf("%.100s stays at level %d. Only %s can be changed.", name, now, metadata.OwnFeature)
	case level < now:
		return kafka.InvalidUpdateVersion.Errorf("%s cannot go back from level %d, whose formats may have been written.", name, now)
	case level > metadata.NewestLevel:
		return kafka.InvalidUpdateVersion.Errorf("The controller supports %s up to level %d.", name, metadata.NewestLevel)
	}
	old := behind(level)
	for _, b := range d.Registered() {
		if b.Level < level {
			old = metadata.With(old, b.ID)
		}
	}
	if old != nil {
		return kafka.InvalidUpdateVersion.Errorf("The nodes %v are not known to support level %d. Upgrade and start them, or take them out of the cluster.", old, level)
	}
	return nil
}
