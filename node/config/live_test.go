package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestABrokersOwnValueWinsOverTheClustersAndThatOverTheFiles(t *testing.T) {
	file := mustLoad(t, "message.max.bytes=1")
	altered := file.Altered(overrides("message.max.bytes=2", "log.roll.ms=5"), overrides("message.max.bytes=3", "node.id=9"))
	if got := altered.Topic(nil); got.MaxMessageBytes != 3 || got.SegmentMs != 5 || altered.NodeID != 1 {
		t.Errorf("node %d has %+v", altered.NodeID, got)
	}
	entries := altered.Describe()
	got := entries[slices.IndexFunc(entries, func(e Entry) bool { return e.Name == "message.max.bytes" })]
	want := []Synonym{
		{got.Name, new("3"), SourceLiveBroker}, {got.Name, new("2"), SourceLiveCluster},
		{got.Name, new("1"), SourceStaticBroker}, {got.Name, new("1048588"), SourceDefault},
	}
	if diff := cmp.Diff(want, got.Synonyms); diff != "" || got.ReadOnly {
		t.Errorf("read-only %v, -want +got:\n%s", got.ReadOnly, diff)
	}
	if file.Topic(nil).MaxMessageBytes != 1 || altered.Altered(nil, nil).Topic(nil).MaxMessageBytes != 1 {
		t.Error("the file's value does not come back")
	}
}

func TestWhatCannotChangeWhileTheClusterRunsIsRefused(t *testing.T) {
	for pair, want := range map[string]string{
		"num.io.threads=2":      "cannot be changed",
		"no.such=1":             "cannot be changed",
		"min.insync.replicas=2": "cannot be set for one broker",
		"log.segment.bytes=x":   "is not a number",
	} {
		if err := CheckBroker(overrides(pair), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pair, err, want)
		}
	}
}

func TestEachRoleLoadsWithItsQuorum(t *testing.T) {
	const names = "controller.listener.names=CONTROLLER"
	broker := mustLoad(t, "process.roles=broker", "node.id=4", names, "controller.quorum.bootstrap.servers=a:1,[::1]:2")
	controller := mustLoad(t, "process.roles=controller", "listeners=CONTROLLER://:9093", names, "controller.quorum.voters=1@a:1,2@b:1,3@c:1")
	if diff := cmp.Diff([]Voter{{-1, "a:1"}, {-1, "[::1]:2"}}, broker.Voters); diff != "" || broker.IsController || !broker.IsBroker {
		t.Errorf("the broker: %+v\n%s", broker, diff)
	}
	if diff := cmp.Diff([]Voter{{1, "a:1"}, {2, "b:1"}, {3, "c:1"}}, controller.Voters); diff != "" || !controller.IsController || controller.IsBroker {
		t.Errorf("the controller: %+v\n%s", controller, diff)
	}
}
