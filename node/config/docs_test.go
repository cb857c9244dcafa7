package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"odradek/internal/doctables"
)

func TestTheDocumentedTablesAreTheCodes(t *testing.T) {
	doctables.Check(t, "./node/config", "../../docs/configuration.md", map[string]string{
		"broker settings":       brokerRows(nodeSettings, cleanupSettings, diskSettings, clusterSettings, zooKeeperSettings, coordinatorSettings, transactionSettings, httpSettings),
		"security settings":     brokerRows(tlsSettings, saslSettings, accessSettings, connectionSettings, quotaSettings),
		"topic settings":        topicRows(),
		"inert topic settings":  names(topicTable, inert),
		"inert broker settings": names(brokerTable, inert),
		"jvm settings":          names(brokerTable, jvmOnly),
	})
}

func TestThePageNamesEverySettingThatTakesEffect(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range brokerTable {
		if s.status == inEffect && !strings.Contains(string(page), "`"+s.name+"`") {
			t.Errorf("it lacks %s", s.name)
		}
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
	case value == maxLong || strings.HasSuffix(value, "E308") || value == maxInt && strings.HasPrefix(name, "max.connection"):
		return "no limit"
	}
	return "`" + value + "`"
}

func brokerRows(groups ...[]setting) string {
	rows := "| Key | Default | Meaning |\n|---|---|---|\n"
	for _, s := range slices.Concat(groups...) {
		if s.doc != "" { // or it is a default of topics
			rows += fmt.Sprintf("| `%s` | %s | %s |\n", s.name, shownDefault(s.name, s.fallback), s.doc)
		}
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
