package control

import (
	"fmt"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/peer"
)

// keyrings has one for each listener with TLS that the node binds or dials, by its name.
type keyrings map[string]env.Keyring

func (k keyrings) open(network env.Network, listener string, protocol config.Protocol, tls env.TLS) (err error) {
	if protocol.TLS() && k[listener] == nil {
		if k[listener], err = env.OpenKeyring(network, tls); err != nil {
			return fmt.Errorf("the listener %s: %w", listener, err)
		}
	}
	return nil
}

func openKeyrings(network env.Network, settings *config.Server) (keyrings, error) {
	k, security := keyrings{}, &settings.Security
	for _, l := range settings.Listeners {
		if err := k.open(network, l.Name, security.Guards[l.Name].Protocol, security.Guards[l.Name].TLS); err != nil {
			return nil, err
		}
	}
	r := security.ToControllers // which a broker need not bind
	return k, k.open(network, r.Listener, r.Protocol, r.TLS)
}

func (k keyrings) pass(r config.Route) peer.Pass {
	return peer.Pass{Keys: k[r.Listener], Login: r.Login}
}

// rekey puts the stores in force that were set while the cluster ran.
func (m *Machine) rekey(old *config.Server) {
	for _, l := range m.listeners {
		now := m.image.Local.Security.Guards[l.Name].TLS
		if now == old.Security.Guards[l.Name].TLS {
			continue
		}
		if err := m.keys[l.Name].Replace(now); err != nil {
			m.env.Log.Warn("a listener keeps its last key and certificates, as those of its settings cannot be used", "listener", l.Name, "error", err)
		} else {
			m.env.Log.Info("a listener has other stores of keys and certificates", "listener", l.Name)
		}
	}
}
