package config

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const (
	listenersKey   = "listeners"
	advertisedKey  = "advertised.listeners"
	protocolsKey   = "listener.security.protocol.map"
	controllersKey = "controller.listener.names"
	interBrokerKey = "inter.broker.listener.name"
)

// An endpoint is one NAME://host:port.
type endpoint struct {
	name, host string
	port       int
}

func (l *loader) listeners() {
	// Whoever advertises an address expects to be reached from elsewhere, so they get Kafka's default.
	if len(l.get.list(advertisedKey)) > 0 {
		l.server.defaults[listenersKey] = "PLAINTEXT://:9092"
	}
	bound, advertised := l.endpoints(listenersKey), l.endpoints(advertisedKey)
	protocols := l.protocols()
	if !l.sound(listenersKey, advertisedKey, protocolsKey, controllersKey) {
		return
	}

	controllers := items(strings.ToUpper(l.get(controllersKey)))
	l.server.protocols = map[string]Protocol{}
	_, mapIsGiven := l.server.given[protocolsKey]
	secured := slices.ContainsFunc(bound, func(e endpoint) bool { return protocols[e.name].TLS() || protocols[e.name].SASL() })
	for _, name := range controllers {
		// As in Kafka, a node that looks locked has no open controller by default.
		if l.server.protocols[name] = cmp.Or(protocols[name], Plaintext); secured && !mapIsGiven && protocols[name] == "" {
			l.fail(controllersKey, "%s has no protocol, and another listener has TLS or SASL: name the protocols of all in %s", name, protocolsKey)
		}
	}
	for i, e := range bound {
		listener := Listener{Name: e.name, Controller: slices.Contains(controllers, e.name), Host: e.host, Port: e.port}
		l.checkProtocol(listener, protocols)
		l.advertise(&listener, advertised)
		l.server.Listeners = append(l.server.Listeners, listener)
		if j := slices.IndexFunc(bound[:i], e.collides); j >= 0 {
			l.fail(listenersKey, "%s and %s both use port %d", bound[j].name, e.name, e.port)
		}
	}

	for _, e := range advertised {
		if !named(bound, e.name) && !slices.Contains(controllers, e.name) {
			l.fail(advertisedKey, "%s is not one of the listeners", e.name)
		}
	}
	for _, name := range controllers {
		if !named(bound, name) && l.server.IsController { // a broker names its controllers' listener
			l.warn("%s: %s: %s is not one of the listeners, and is ignored", l.origins[controllersKey], controllersKey, quote(name))
		}
	}
	switch forClients, forControllers := l.server.listens(false), l.server.listens(true); {
	case l.server.IsBroker && !forClients:
		l.fail(listenersKey, "has no listener for clients")
	case !l.server.IsBroker && forClients:
		l.fail(listenersKey, "has a listener for clients, but process.roles has no broker; list only those of %s", controllersKey)
	case !l.server.IsController && forControllers:
		l.fail(listenersKey, "has a controller's listener, but process.roles has no controller")
	}
	if name := strings.ToUpper(l.get.text(interBrokerKey)); l.server.IsBroker && name != "" && (!named(bound, name) || slices.Contains(controllers, name)) {
		l.fail(interBrokerKey, "%s is not one of the listeners for clients", quote(name))
	}
	if name, given := l.server.given[protocolKey]; given && l.server.IsBroker && l.get.text(interBrokerKey) == "" && !named(bound, name) && name != "PLAINTEXT" {
		l.fail(protocolKey, "no listener is named %s; name one in %s", name, interBrokerKey)
	}
}

// listens reports whether there is a listener for controllers, or else for clients.
func (s *Server) listens(controller bool) bool {
	return slices.ContainsFunc(s.Listeners, func(l Listener) bool { return l.Controller == controller })
}

func named(endpoints []endpoint, name string) bool {
	return slices.ContainsFunc(endpoints, func(e endpoint) bool { return e.name == name })
}

// collides applies Kafka's rule: only an IPv4 and an IPv6 address may share a port.
func (e endpoint) collides(other endpoint) bool {
	if e.port == 0 || e.port != other.port {
		return false
	}
	a, errA := netip.ParseAddr(e.host)
	b, errB := netip.ParseAddr(other.host)
	return errA != nil || errB != nil || a.Is4() == b.Is4()
}

func (l *loader) endpoints(key string) []endpoint {
	var endpoints []endpoint
	for _, item := range l.get.list(key) {
		name, address, _ := strings.Cut(item, "://")
		host, port, ok := splitAddress(address)
		e := endpoint{strings.ToUpper(name), host, port}
		switch {
		case !ok || !isName(name):
			l.fail(key, "%s is not NAME://host:port with a port from 0 to 65535", quote(item))
		case named(endpoints, e.name):
			l.fail(key, "%s is named twice", e.name)
		default:
			endpoints = append(endpoints, e)
		}
	}
	return endpoints
}

// splitAddress reads host:port. The host may be empty, and like Kafka it takes
// an IPv6 address with or without brackets.
func splitAddress(address string) (host string, port int, ok bool) {
	colon := strings.LastIndexByte(address, ':')
	if colon < 0 {
		return "", 0, false
	}
	host = address[:colon]
	number, err := strconv.ParseUint(address[colon+1:], 10, 16)
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	_, notIP := netip.ParseAddr(host)
	return host, int(number), err == nil && (host == "" || notIP == nil || isName(host))
}

func isName(s string) bool {
	return madeOf(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz-_."+digits)
}

func (l *loader) protocols() map[string]Protocol {
	protocols := map[string]Protocol{}
	for _, item := range items(l.get(protocolsKey)) {
		name, protocol, ok := strings.Cut(item, ":")
		name = strings.ToUpper(strings.TrimSpace(name))
		protocol, err := choose(strings.TrimSpace(protocol), []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"})
		switch {
		case !ok || !isName(name):
			l.fail(protocolsKey, "%s is not NAME:PROTOCOL", quote(item))
		case err != nil:
			l.fail(protocolsKey, "%v", err)
		case protocols[name] != "":
			l.fail(protocolsKey, "%s is named twice", name)
		default:
			protocols[name] = Protocol(protocol)
		}
	}
	return protocols
}

func (l *loader) checkProtocol(listener Listener, protocols map[string]Protocol) {
	_, mapIsGiven := l.server.given[protocolsKey]
	switch protocol := protocols[listener.Name]; {
	case protocol != "":
		l.server.protocols[listener.Name] = protocol
	case listener.Controller && !mapIsGiven: // Kafka takes this one for PLAINTEXT too
	default:
		l.fail(listenersKey, "%s has no protocol: add %[1]s:PLAINTEXT to %s", listener.Name, protocolsKey)
	}
}

// advertise decides what clients are told of a listener.
func (l *loader) advertise(listener *Listener, advertised []endpoint) {
	e := endpoint{listener.Name, listener.Host, listener.Port}
	i := slices.IndexFunc(advertised, func(a endpoint) bool { return a.name == e.name })
	if i >= 0 {
		e = advertised[i]
	}
	if address, err := netip.ParseAddr(e.host); err == nil && address.IsUnspecified() {
		switch {
		case i >= 0:
			l.fail(advertisedKey, "%s advertises %s, which no client can connect to: name a host that clients can reach", e.name, e.host)
		case len(advertised) == 0 && !listener.Controller:
			l.fail(listenersKey, "%s would advertise %s, which no client can connect to: set %s", e.name, e.host, advertisedKey)
		}
		e.host = ""
	}
	listener.AdvertisedHost, listener.AdvertisedPort = cmp.Or(e.host, l.host.Name, "localhost"), e.port
	if i < 0 && len(advertised) > 0 && !listener.Controller {
		l.warn("%s: %s: %s is missing, so its clients are sent to %s", l.origins[advertisedKey], advertisedKey, e.name, listener.AdvertisedHost)
	}
}
