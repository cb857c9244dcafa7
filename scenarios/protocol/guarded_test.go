package protocol

import (
	"maps"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rig"
)

// An operator is a super user of a broker that has ACLs, and a listener with SASL for everyone else.
type operator struct {
	*client
	node *rig.Guarded
}

// A guardedBehaviour is one case at such a broker.
type guardedBehaviour func(*operator)

const (
	saslListener  = "SASL_PLAINTEXT"
	saslPrefix    = "listener.name.sasl_plaintext."
	alicePassword = "alice-secret"
)

// saslProperties has tokens without signatures, by which a test can be any user.
var saslProperties = []string{
	"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
	saslPrefix + "plain.sasl.jaas.config=" + rig.JAAS(rig.PlainModule, "user_alice", alicePassword, "user_bob", "bob-secret"),
	saslPrefix + "scram-sha-256.sasl.jaas.config=" + rig.JAAS(rig.ScramModule),
	saslPrefix + "scram-sha-512.sasl.jaas.config=" + rig.JAAS(rig.ScramModule),
	saslPrefix + "oauthbearer.sasl.jaas.config=" + rig.JAAS(rig.OAuthModule, "unsecuredLoginStringClaim_sub", "broker"),
}

func startGuarded(t *testing.T, kafka bool, properties ...string) *operator {
	t.Helper()
	node := rig.StartGuarded(t, kafka, []string{saslListener}, slices.Concat(promptCoordinators, saslProperties, []string{rig.Authorizer}, properties)...)
	return &operator{connect(t, node.Address, kafka), node}
}

func (o *operator) run(name string, b guardedBehaviour) {
	o.Run(name, func(t *testing.T) { b(&operator{connect(t, o.address, o.kafka), o.node}) })
}

// stranger has not logged in.
func (o *operator) stranger() *client { return connect(o.T, o.node.Addresses[saslListener], o.kafka) }

func (o *operator) logIn(mechanism sasl.Mechanism) *client {
	o.Helper()
	c := o.stranger()
	_, err := c.conn.LogIn(mechanism)
	o.must(err)
	return c
}

// refusal returns why a login fails, or nil.
func (o *operator) refusal(mechanism sasl.Mechanism) error {
	_, err := o.stranger().conn.LogIn(mechanism)
	return err
}

func bearer(token string) sasl.Mechanism { return oauth.Auth{Token: token}.AsMechanism() }

func (o *operator) as(user string) *client {
	o.Helper()
	return o.logIn(bearer(certs.Unsigned(o, certs.Claims(user))))
}

// onBoth runs a test against Odradek, and in the long tier against Apache Kafka.
func onBoth(t *testing.T, test guardedBehaviour, properties ...string) {
	t.Run("Odradek", func(t *testing.T) { test(startGuarded(t, false, properties...)) })
	if rig.Long {
		t.Run("Apache Kafka", func(t *testing.T) { test(startGuarded(t, true, properties...)) })
	}
}

func TestABrokerWithACLsAndLogins(t *testing.T) {
	onBoth(t, func(o *operator) {
		o.run("rights", tryAllRights)
		for _, group := range []map[string]guardedBehaviour{aclBehaviours, loginBehaviours, userBehaviours, quotaBehaviours} {
			for _, name := range slices.Sorted(maps.Keys(group)) {
				o.run(name, group[name])
			}
		}
	})
}
