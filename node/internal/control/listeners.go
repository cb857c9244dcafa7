package control

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/metadata"
)

type listener struct {
	config.Listener
	bound env.Listener
}

func bind(network env.Network, configured []config.Listener, keys keyrings) ([]listener, error) {
	var listeners []listener
	for _, l := range configured {
		address := config.JoinAddress(l.Host, l.Port)
		bound, err := listen(network, address, keys[l.Name], "listeners")
		if err != nil {
			return nil, fmt.Errorf("the listener %s cannot bind %s: %w", l.Name, address, err)
		}
		listeners = append(listeners, listener{l, bound})
	}
	return listeners, nil
}

// listen binds the address of a setting, with TLS if there are keys.
func listen(network env.Network, address string, keys env.Keyring, setting string) (bound env.Listener, err error) {
	if keys != nil {
		bound, err = network.(env.SecureNetwork).ListenTLS(address, keys)
	} else {
		bound, err = network.Listen(address)
	}
	if errors.Is(err, env.ErrAddressInUse) {
		err = fmt.Errorf("%w; stop what is using the port, or change %s", err, setting)
	}
	return bound, err
}

// endpoints is what the broker tells clients.
func endpoints(listeners []listener) (all []metadata.Endpoint) {
	for _, l := range listeners {
		if !l.Controller {
			port := cmp.Or(l.AdvertisedPort, l.bound.Port())
			all = append(all, metadata.Endpoint{Listener: l.Name, Host: l.AdvertisedHost, Port: int32(port)})
		}
	}
	return all
}

// bindings is the listeners with the ports that were bound.
func bindings(listeners []listener) (all []metadata.Endpoint) {
	for _, l := range listeners {
		all = append(all, metadata.Endpoint{Listener: l.Name, Host: l.Host, Port: int32(l.bound.Port())})
	}
	return all
}

// describe writes endpoints as the settings do.
func describe(endpoints []metadata.Endpoint) string {
	var parts []string
	for _, e := range endpoints {
		parts = append(parts, e.String())
	}
	return strings.Join(parts, ",")
}
