package main

import (
	"strings"
	"testing"
)

func TestAScriptsNameChoosesItsCommand(t *testing.T) {
	for call, want := range map[string]string{
		"odradek topics --list":                                "topics --list",
		"renamed topics --list":                                "topics --list",
		"/opt/bin/kafka-topics.sh --list":                      "topics --list",
		"kafka-consumer-groups --list":                         "groups --list",
		"kafka-topics.sh --version":                            "version",
		"kafka-server-start.sh a.properties --override a=b":    "server a.properties --override a=b",
		"kafka-server-start.sh":                                "give a server.properties",
		"kafka-server-start.sh -daemon a.properties":           "there is no -daemon",
		"connect-mirror-maker.sh -daemon mm2.properties":       "there is no -daemon",
		"kafka-console-producer.sh --topic kafka-topics.sh":    "produce --topic kafka-topics.sh",
		"kafka-transactions.sh --bootstrap-server host:1 list": "transactions --bootstrap-server host:1 list",
	} {
		args, err := argumentsOf(strings.Fields(call))
		if got := strings.Join(args, " "); got != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%s: got %q and %v, want %q", call, got, err, want)
		}
	}
}
