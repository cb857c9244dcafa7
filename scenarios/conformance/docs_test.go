package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/internal/doctables"
	"odradek/scenarios/internal/rig"
)

// kafkasName undoes franz-go's spelling of an API.
var kafkasName = strings.NewReplacer("ACL", "Acl", "SASL", "Sasl", "SCRAM", "Scram", "ProducerID", "ProducerId", "PartitionAssignments", "PartitionReassignments").Replace

// servedRows has the APIs that a node advertises, by their versions.
func servedRows(t *testing.T) string {
	s := newSide(rig.StartNode(t))
	defer s.hangUp()
	resp, err := s.ask(&kmsg.ApiVersionsRequest{})
	rig.Must(t, err)
	var ranges []string
	apis := map[string][]string{}
	for _, api := range resp.(*kmsg.ApiVersionsResponse).ApiKeys {
		versions := strings.TrimSuffix(fmt.Sprintf("%d–%d", api.MinVersion, api.MaxVersion), "–0")
		ranges, apis[versions] = append(ranges, versions), append(apis[versions], kafkasName(kmsg.NameForKey(api.ApiKey)))
	}
	rows := "| APIs | Versions |\n|---|---|\n"
	for i, versions := range ranges {
		if slices.Index(ranges, versions) == i {
			rows += fmt.Sprintf("| %s | %s |\n", strings.Join(apis[versions], ", "), versions)
		}
	}
	return rows
}

func knownRows() string {
	rows := "| When | Odradek | Kafka | Why |\n|---|---|---|---|\n"
	for _, k := range knowns {
		rows += fmt.Sprintf("| %s | %s | %s | %s |\n", k.when, k.ours, k.theirs, k.why)
	}
	return rows
}

func TestTheDocumentedTablesAreTheCodes(t *testing.T) {
	doctables.Check(t, "./scenarios/conformance", "../../docs/compatibility.md", map[string]string{"apis": servedRows(t), "differences": knownRows()})
}
