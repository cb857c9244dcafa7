package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// FuzzProperties also loads them, and wants the same of the file as Windows would save it.
func FuzzProperties(f *testing.F) {
	f.Add("node.id = 2\nlisteners=SSL://[::1]:9093,\\\n  PLAINTEXT://:9092\n# a comment\nlog.dirs:/a\\u00e9")
	f.Add("process.roles=broker\ncontroller.quorum.voters=1@a:1\nssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/L,DEFAULT")
	f.Add("zookeeper.connect=a:1/b\nlistener.name.x.plain.sasl.jaas.config=a required user_b=\"c\";\nmax.connections.per.ip.overrides=a:1")
	f.Fuzz(func(t *testing.T, text string) {
		properties, err := ParseProperties("f", []byte(text))
		if err != nil {
			return
		}
		if settings, _, err := Load(Host{Cores: 2, Name: "host"}, properties); err == nil && len(settings.Describe()) == 0 {
			t.Error("it has no settings")
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00\ufeff") {
			return
		}
		again, err := ParseProperties("f", []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
		if diff := cmp.Diff(properties, again); err != nil || diff != "" {
			t.Error(err, diff)
		}
	})
}

func FuzzJAAS(f *testing.F) {
	f.Add(`org.apache.kafka.common.security.scram.ScramLoginModule required username="a" password='b\n\'';`)
	f.Add("a REQUIRED /* b */ c=d // e\n;")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	f.Fuzz(func(t *testing.T, text string) {
		module, err := parseJAAS(text)
		if err != nil {
			return
		}
		written := "a required"
		for _, name := range slices.Sorted(maps.Keys(module.options)) {
			written += fmt.Sprintf(` "%s"="%s"`, quote(name), quote(module.options[name]))
		}
		if again, err := parseJAAS(written + ";"); err != nil || !maps.Equal(again.options, module.options) {
			t.Errorf("%q is read as %q, %v", written, again.options, err)
		}
	})
}
