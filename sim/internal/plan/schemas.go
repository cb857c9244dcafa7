package plan

import (
	"slices"
	"strconv"

	"odradek/node/config"
)

const (
	// SchemasTopic is the one that the brokers make for their schema registry.
	SchemasTopic = "_schemas"
	httpKey      = "http.listener"
)

// HasRegistry reports whether the brokers serve a schema registry.
func (p *Plan) HasRegistry() bool {
	return slices.ContainsFunc(p.Settings, func(s config.Property) bool { return s.Key == httpKey && s.Value != "" })
}

// Registry lists the host:port at which each broker does, by plain HTTP.
func (p *Plan) Registry() (addresses []string) {
	port := strconv.Itoa(p.server().HTTP.Port)
	for _, id := range p.Brokers() {
		addresses = append(addresses, p.HostName(id)+":"+port)
	}
	return addresses
}
