package plan

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"odradek/node/config"
)

// Root is the login of the nodes, and of all clients but tenants. It is a super user.
var Root = config.Login{Mechanism: config.Plain, User: "root", Password: "sesame"}

// What a cluster with security expects of a token.
const (
	KeySetURL = "https://issuer/keys"
	Issuer    = "issuer"
	Audience  = "brokers"
)

// The situations of security and of quotas.
const (
	RightGranted   Situation = "right-granted"   // what a broker has forwarded for a tenant is committed
	RightWithdrawn Situation = "right-withdrawn" // a broker has seen a tenant's right end
	StaleRight     Situation = "stale-right"     // one that has not seen that has honoured it
	TenantStopped  Situation = "tenant-stopped"  // one that has seen it has turned the tenant away
	Throttled      Situation = "throttled"       // a leader has held a hog to its quota for some seconds
)

func securitySituations() []Situation {
	return []Situation{RightGranted, RightWithdrawn, StaleRight, TenantStopped, Throttled}
}

// Security puts SASL on every listener, and turns ACLs on. Without a mechanism there is neither.
type Security struct {
	Mechanism config.Mechanism // by which nodes log in
	Reauth    time.Duration
}

// Secured reports whether clients must log in.
func (p *Plan) Secured() bool { return p.Security.Mechanism != "" }

func defaultSecurity() Security { return Security{Mechanism: config.Plain} }

func (s *Security) fields() []field {
	return []field{choice("nodes", &s.Mechanism, config.Plain, config.ScramSHA256, config.ScramSHA512), duration("reauth", &s.Reauth, 0, day)}
}

// A Tenant is given the right to read the first partition under one new name
// after another, loses it again, and goes on trying.
type Tenant struct {
	Client
	Mechanism config.Mechanism
}

func defaultTenant() Tenant { return Tenant{defaultClient(), config.ScramSHA256} }

func (t *Tenant) fields() []field {
	return append(t.Client.fields(), choice("mechanism", &t.Mechanism, config.ScramSHA256, config.ScramSHA512, config.OAuthBearer))
}

// A Hog writes to the first partition as fast as it is let, or reads it over and over.
type Hog struct {
	Client
	Quota int // bytes in a second
	Reads bool
	// Fair says that nothing else in the plan slows it, so it must get its quota, and its neighbour must not wait.
	Fair bool
}

func defaultHog() Hog { return Hog{Client: defaultClient(), Quota: 20_000} }

func (h *Hog) fields() []field {
	return append(h.Client.fields(), number("quota", &h.Quota, 1000, 1<<20), choice("reads", &h.Reads, false, true), choice("fair", &h.Fair, false, true))
}

func (p *Plan) parseSharer(directive string, words []string) error {
	switch {
	case len(p.Topics) == 0 || p.Topics[0].Churn > 0:
		return fmt.Errorf("a %s uses the plan's first topic, which must be above this line and must not churn", directive)
	case directive == "hog":
		p.Hogs = append(p.Hogs, defaultHog())
		return assignAll(p.Hogs[len(p.Hogs)-1].fields(), words)
	case !p.Secured():
		return errors.New(`there is no line "security" above this one`)
	}
	p.Tenants = append(p.Tenants, defaultTenant())
	return assignAll(p.Tenants[len(p.Tenants)-1].fields(), words)
}

func (s *Security) wiring() (settings []config.Property) {
	if s.Mechanism == "" {
		return nil
	}
	login := fmt.Sprintf(" required username=%q password=%q", Root.User, Root.Password)
	for _, pair := range [][2]string{
		{"listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT"},
		{"inter.broker.listener.name", "PLAINTEXT"},
		{"sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER"},
		{"sasl.mechanism.inter.broker.protocol", string(s.Mechanism)},
		{"sasl.mechanism.controller.protocol", string(s.Mechanism)},
		{"sasl.jaas.config", "ScramLoginModule" + login + ";"},
		{"listener.name.plaintext.plain.sasl.jaas.config", fmt.Sprintf("PlainLoginModule%s user_%s=%q;", login, Root.User, Root.Password)},
		{"listener.name.controller.plain.sasl.jaas.config", fmt.Sprintf("PlainLoginModule%s user_%s=%q;", login, Root.User, Root.Password)},
		{"connections.max.reauth.ms", strconv.FormatInt(s.Reauth.Milliseconds(), 10)},
		{"sasl.oauthbearer.jwks.endpoint.url", KeySetURL},
		{"sasl.oauthbearer.expected.issuer", Issuer},
		{"sasl.oauthbearer.expected.audience", Audience},
		{"authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer"},
		{"super.users", "User:" + Root.User},
	} {
		settings = append(settings, config.Property{Key: pair[0], Value: pair[1]})
	}
	return settings
}
