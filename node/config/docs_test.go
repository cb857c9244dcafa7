package config

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the tables in docs/configuration.md")

func TestTheDocumentedTablesAreTheCodes(t *testing.T) {
	const page = "../../docs/configuration.md"
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	want := string(data)
	for _, section := range []struct{ name, body string }{
		{"broker", brokerRows(nodeSettings, clusterSettings, zooKeeperSettings, coordinatorSettings, transactionSettings, httpSettings)},
		{"security", brokerRows(tlsSettings, saslSettings, accessSettings, connectionSettings, quotaSettings)},
		{"topic", topicRows()},
		{"inert topic", names(topicTable, inert)},
		{"inert broker", names(brokerTable, inert)},
		{"jvm", names(brokerTable, jvmOnly)},
	} {
		begin, end := "<!-- "+section.name+" settings -->\n", "<!-- end -->"
		between := regexp.MustCompile("(?s)" + begin + ".*?" + end)
		if !between.MatchString(want) {
			t.Fatalf("the page has no %s", begin)
		}
		want = between.ReplaceAllLiteralString(want, begin+section.body+end)
	}
	if *rewrite {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(data)); diff != "" {
		t.Errorf("run `go test ./node/config -rewrite`; -want +got:\n%s", diff)
	}
}

func shownDefault(name, value string) string {
	switch {
	case name == "num.io.threads":
		return "the cores"
	case name == "num.network.threads":
		return "the cores, at least 3"
	case name == protocolsKey:
		return "each protocol's name to itself"
	case value == null || value == "":
		return ""
	case value == maxLong || value == maxInt && strings.HasPrefix(name, "max.connection"):
		return "no limit"
	}
	return "`" + value + "`"
}

func brokerRows(groups ...[]setting) string {
	rows := "| Key | Default | Meaning |\n|---|---|---|\n"
	for _, s := range slices.Concat(groups...) {
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", s.name, shownDefault(s.name, s.fallback), s.doc)
	}
	return rows
}

func topicRows() string {
	rows := "| Topic setting | Broker keys | Default | Meaning |\n|---|---|---|---|\n"
	for _, s := range topicSettings {
		value := new(Server).topicDefault(&s)
		rows += fmt.Sprintf("| `%s` | %s | %s | %s |\n", s.name, quoted(s.inherits), shownDefault(s.name, value), s.doc)
	}
	return rows
}

// names lists the settings of a status. A large family, such as share.*, is named once.
func names(t table, status status) string {
	var all []string
	for _, s := range t {
		if s.status != status {
			continue
		}
		name := s.name
		for _, family := range []string{"group.share.", "group.streams.", "share.", "sasl.kerberos.", "sasl.login.", "sasl.oauthbearer.assertion.", "remote.log.", "delegation."} {
			if status == inert && len(t) == len(brokerTable) && strings.HasPrefix(name, family) {
				name = family + "*"
			}
		}
		all = append(all, name)
	}
	return quoted(slices.Compact(all)) + "\n"
}

func quoted(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}
