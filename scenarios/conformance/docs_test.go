package conformance

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rig"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the tables in docs/compatibility.md")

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
	const page = "../../docs/compatibility.md"
	data, err := os.ReadFile(page)
	rig.Must(t, err)
	want := string(data)
	for name, rows := range map[string]string{"apis": servedRows(t), "differences": knownRows()} {
		begin, end := "<!-- "+name+" -->\n", "<!-- end -->"
		between := regexp.MustCompile("(?s)" + begin + ".*?" + end)
		if !between.MatchString(want) {
			t.Fatalf("the page has no %s", begin)
		}
		want = between.ReplaceAllLiteralString(want, begin+rows+end)
	}
	if *rewrite {
		rig.Must(t, os.WriteFile(page, []byte(want), 0o644))
	} else if diff := cmp.Diff(want, string(data)); diff != "" {
		t.Errorf("run `go test ./scenarios/conformance -rewrite`; -want +got:\n%s", diff)
	}
}
