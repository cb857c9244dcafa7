package config

import (
	"slices"
	"strings"
	"time"
)

const (
	httpKey     = "http.listener"
	httpLikeKey = "http.security.listener.name"
)

// HTTPGuard is the HTTP listener's name among the [Security.Guards]. No other has one in lower case.
const HTTPGuard = "http"

// HTTP is the settings of a node's HTTP listener, and of the schema registry on it.
type HTTP struct {
	Host string // http.listener, as in [Listener]
	Port int
	// Like is the listener whose TLS and logins it has: http.security.listener.name, or its default.
	Like string
	// Names is what a Host header may say beside an IP address, in lower case. It has * for anything.
	Names          []string
	RequestTimeout time.Duration // http.request.timeout.ms

	TopicFactor       int16 // schemas.topic.replication.factor, or -1 if that is not set
	TopicSegmentBytes int   // schemas.topic.segment.bytes
}

// Used reports whether the node has the listener.
func (h *HTTP) Used() bool { return h.Like != "" }

// httpSettings become the fields of [HTTP]. Kafka has none of them, so its tools are shown only those that are set.
var httpSettings = marked(inEffect,
	text(httpKey, null).unlisted().
		means("The host:port at which the node speaks HTTP. It serves the console and the metrics there, and a broker the schema registry."),
	text(httpLikeKey, null).unlisted().
		means("The listener whose TLS and logins that one has too. It is needed if there are several for clients, and one is not PLAINTEXT."),
	list("http.allowed.hosts", "").unlisted().
		means("Names by which clients reach it, beside IP addresses, localhost, the host's own and those of the listeners. * is any."),
	integer("http.max.connections", "512").atLeast(1).unlisted().
		means("The most connections that it has at once."),
	integer("http.request.timeout.ms", "10000").atLeast(1).unlisted().
		means("How long a request may wait for the cluster."),
	short("schemas.topic.replication.factor", "3").atLeast(1).unlisted().
		means("The replicas that _schemas is created with. If this is not set, it fits the cluster and grows to 3."),
	integer("schemas.topic.segment.bytes", "16777216").atLeast(1).unlisted().
		means("Its segment.bytes."),
)

func (l *loader) http() {
	address := l.get.text(httpKey)
	if address == "" {
		return
	}
	host, port, ok := splitAddress(address)
	if !ok {
		l.fail(httpKey, "%s is not host:port with a port from 0 to 65535", quote(address))
	}
	names := append([]string{"localhost", host, l.host.Name}, l.get.list("http.allowed.hosts")...)
	for _, listener := range l.server.Listeners {
		names = append(names, listener.Host, listener.AdvertisedHost)
	}
	l.server.HTTP = HTTP{
		Host: host, Port: port, Like: l.httpLike(), Names: items(strings.ToLower(strings.Join(names, ","))), RequestTimeout: l.get.duration("http.request.timeout.ms"),
		TopicFactor: l.server.chosenFactor("schemas.topic.replication.factor"), TopicSegmentBytes: l.get.integer("schemas.topic.segment.bytes"),
	}
}

// httpLike never guesses between an open listener and a locked one.
func (l *loader) httpLike() string {
	var choices []string
	for _, listener := range l.server.Listeners {
		if !listener.Controller || !l.server.IsBroker {
			choices = append(choices, listener.Name)
		}
	}
	locked := slices.ContainsFunc(choices, func(name string) bool { return l.server.protocols[name] != Plaintext })
	switch chosen := strings.ToUpper(l.get.text(httpLikeKey)); {
	case len(choices) == 0: // that has been reported
	case slices.Contains(choices, chosen):
		return chosen
	case chosen != "":
		l.fail(httpLikeKey, "%s is not one of %v", quote(chosen), choices)
	case len(choices) > 1 && locked:
		l.fail(httpKey, "takes its TLS and logins from a listener: name one of %v in %s", choices, httpLikeKey)
	default:
		return choices[0]
	}
	return ""
}

// httpGuard is that of another listener, with limits of its own.
func (s scope) httpGuard(like Guard) *Guard {
	like.MaxConnections, like.ConnectionRate = s.get().integer("http.max.connections"), Unlimited
	if like.Protocol == SASLPlaintext {
		s.warn(httpKey, "has no TLS, like %s, so passwords and tokens reach it in the clear", s.server.HTTP.Like)
	}
	return &like
}
