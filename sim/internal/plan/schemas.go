package plan

import (
	"slices"
	"strconv"
	"time"

	"odradek/node/config"
)

const (
	// SchemasTopic is the one that the brokers make for their schema registry.
	SchemasTopic = "_schemas"
	httpKey      = "http.listener"
)

// An Author registers, reads and deletes schemas at all brokers. A plan with one has a registry, whatever it sets.
type Author struct{ Every, Timeout time.Duration }

func defaultAuthor() Author { return Author{Every: 100 * ms, Timeout: 3 * sec} }

func (a *Author) fields() []field {
	return []field{duration("every", &a.Every, 5*ms, day), duration("timeout", &a.Timeout, ms, time.Hour)}
}

// HasRegistry reports whether the brokers serve a schema registry.
func (p *Plan) HasRegistry() bool {
	return len(p.Authors) > 0 || slices.ContainsFunc(p.Settings, func(s config.Property) bool { return s.Key == httpKey && s.Value != "" })
}

// Registry lists the host:port at which each broker does, by plain HTTP.
func (p *Plan) Registry() (addresses []string) {
	port := strconv.Itoa(p.server().HTTP.Port)
	for _, id := range p.Brokers() {
		addresses = append(addresses, p.HostName(id)+":"+port)
	}
	return addresses
}
