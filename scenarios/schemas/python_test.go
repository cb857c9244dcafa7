//go:build peers

package schemas

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/scenarios/internal/rig"
)

// Each side reads what the other has written: Confluent's serializers, as a user with rights on
// its topics alone, and the commands.
func TestConfluentsSerializersAgreeWithTheCommands(t *testing.T) {
	rig.Need(t, rig.PythonSchemas)
	v := startVault(t, "SASL_SSL", "sasl.enabled.mechanisms=SCRAM-SHA-512")
	v.setPassword(t, "alice", "secret")
	v.allow(t, topicRights("alice", "shop", kadm.OpWrite, kadm.OpRead, kadm.OpDelete, kadm.OpAlterConfigs))
	v.allow(t, topicRights("alice", "google/", kadm.OpWrite))
	v.allow(t, kadm.NewACLs().Allow("User:alice").Groups("unused").ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpRead))
	lines := map[string]string{
		"shop-avro":     `{"id":7,"total":{"cents":250},"note":{"string":"gift"}}`,
		"shop-protobuf": `{"id":7,"total":{"cents":250},"at":"2030-01-01T00:00:00Z","lineCounts":{"tea":2},"paidBy":"CASH","giftNote":""}`,
		"shop-json":     `{"id":7,"total":{"cents":250}}`,
	}
	for topic := range lines {
		got(v.admin.CreateTopic(t.Context(), 1, 1, nil, topic))(t)
	}
	python := func(step string) {
		rig.Run(t, rig.Python(rig.PythonSchemas, "testdata/serializers.py", step, v.Addresses["SASL_SSL"], v.url, v.authority.CertificateFile))
	}
	common := []string{
		"--bootstrap-server", v.Address, "--schema-registry", v.url, "--command-property", "basic.auth.user.info=alice:secret",
		"--command-property", "schema.registry.ssl.truststore.location=" + v.authority.CertificateFile, "--topic",
	}

	python("write")
	for topic, line := range lines {
		read := rig.Run(t, rig.Odradek(t, append(append([]string{"consume", "--from-beginning", "--max-messages", "1", "--value-deserializer", "schema"}, common...), topic)...))
		same(t, line, strings.SplitN(read, "\n", 2)[0])
		produce := rig.Odradek(t, append(append([]string{"produce", "--value-schema-id", "latest"}, common...), topic)...)
		if produce.Stdin = strings.NewReader(line); topic == "shop-protobuf" {
			produce.Args = append(produce.Args, "--reader-property", "value.schema.full.name=shop.Order")
		}
		rig.Run(t, produce)
	}
	python("read")
}
