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

// NewGuarded is [NewNode] or [NewKafka] with more listeners.
func NewGuarded(dir string, kafka bool, jvm, protocols []string, properties ...string) (g *Guarded, err error) {
	g = &Guarded{Addresses: map[string]string{}}
	var listeners []string
	for _, name := range append([]string{"PLAINTEXT", "CONTROLLER"}, protocols...) {
		if g.Addresses[name], err = FreeAddress(); err != nil {
			return g, err
		}
		listeners = append(listeners, name+"://"+g.Addresses[name])
	}
	properties = append([]string{
		"process.roles=broker,controller", "listeners=" + strings.Join(listeners, ","), "controller.listener.names=CONTROLLER",
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL",
		"controller.quorum.bootstrap.servers=" + g.Addresses["CONTROLLER"], "offsets.topic.replication.factor=1", "super.users=User:ANONYMOUS",
	}, properties...)
	if kafka {
		g.Broker, err = NewKafka(dir, jvm, properties...)
	} else {
		g.Broker, err = NewNode(dir, properties...)
	}
	if err == nil {
		g.Address, g.ControllerAddress = g.Addresses["PLAINTEXT"], g.Addresses["CONTROLLER"]
	}
	return g, err
}

// StartGuarded starts one for a test.
func StartGuarded(t testing.TB, kafka bool, protocols []string, properties ...string) *Guarded {
	t.Helper()
	if kafka {
		Need(t, ApacheKafka)
	}
	g, err := NewGuarded(t.TempDir(), kafka, nil, protocols, properties...)
	Must(t, adopt(t, g.Broker, err).Start())
	return g
}
