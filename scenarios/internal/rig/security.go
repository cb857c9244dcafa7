package rig

import (
	"fmt"
	"strings"
	"testing"
)

// Authorizer is the property that turns ACLs on.
const Authorizer = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer"

// Kafka's login modules.
const (
	PlainModule = "org.apache.kafka.common.security.plain.PlainLoginModule"
	ScramModule = "org.apache.kafka.common.security.scram.ScramLoginModule"
	OAuthModule = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
)

// JAAS returns a value of sasl.jaas.config. Options are names and values in turn.
func JAAS(module string, options ...string) string {
	for module += " required"; len(options) > 0; options = options[2:] {
		module += fmt.Sprintf(" %s=%q", options[0], options[1])
	}
	return module + ";"
}

// A Guarded is a lone broker with a listener for each security protocol that was asked for. Its Address is
// that of one in plain text, whose clients are super users.
type Guarded struct {
	*Broker
	Addresses map[string]string // by protocol, which is the listener's name too
}

// StartGuarded is [StartNode] or [StartKafka] with more listeners.
func StartGuarded(t testing.TB, kafka bool, protocols []string, properties ...string) *Guarded {
	t.Helper()
	g, listeners := &Guarded{Addresses: map[string]string{}}, []string{}
	for _, name := range append([]string{"PLAINTEXT", "CONTROLLER"}, protocols...) {
		address, err := FreeAddress()
		Must(t, err)
		g.Addresses[name], listeners = address, append(listeners, name+"://"+address)
	}
	start := StartNode
	if kafka {
		start = StartKafka
	}
	g.Broker = start(t, append([]string{
		"process.roles=broker,controller", "listeners=" + strings.Join(listeners, ","), "controller.listener.names=CONTROLLER",
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL",
		"controller.quorum.bootstrap.servers=" + g.Addresses["CONTROLLER"], "offsets.topic.replication.factor=1", "super.users=User:ANONYMOUS",
	}, properties...)...)
	g.Address, g.ControllerAddress = g.Addresses["PLAINTEXT"], g.Addresses["CONTROLLER"]
	return g
}
