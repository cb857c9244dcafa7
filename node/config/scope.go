package config

import (
	"maps"
	"slices"
	"strings"
)

const scopePrefix = "listener.name."

// scopedTable is the settings that one listener can have for itself.
var scopedTable = tabulate(saslSettings, tlsSettings, connectionSettings)

// scopedBase returns the setting that a key such as listener.name.in.ssl.key.password gives to a listener, or nil.
func scopedBase(key string) *setting {
	rest, scoped := strings.CutPrefix(key, scopePrefix)
	for scoped {
		if _, rest, scoped = strings.Cut(rest, "."); scopedTable.find(rest) != nil {
			return scopedTable.find(rest)
		}
	}
	return nil
}

// brokerSetting returns the row of a broker's key, or nil.
func brokerSetting(key string) *setting {
	if base := scopedBase(key); base != nil {
		scoped := *base
		scoped.name = key
		return &scoped
	}
	return brokerTable.find(key)
}

// A scope is the settings as a listener, or one of its mechanisms, sees them.
type scope struct {
	server   *Server
	prefixes []string // the narrowest first
	fail     complaint
	warn     complaint
}

// A complaint says what is wrong with a key.
type complaint func(key, format string, args ...any)

func ignore(string, string, ...any) {}

func (s scope) listener(name string) scope {
	s.prefixes = []string{scopePrefix + strings.ToLower(name) + "."}
	return s
}

func (s scope) mechanism(m Mechanism) scope {
	if len(s.prefixes) > 0 {
		s.prefixes = []string{s.prefixes[0] + strings.ToLower(string(m)) + ".", s.prefixes[0]}
	}
	return s
}

// key returns the narrowest key that sets a setting, or else its plain name.
func (s scope) key(name string) string {
	for _, prefix := range s.prefixes {
		if s.server.isSet(prefix + name) {
			return prefix + name
		}
	}
	return name
}

// place is the key to name in a message: the one that is set, or where it ought to be.
func (s scope) place(name string) string {
	if key := s.key(name); s.server.isSet(key) || len(s.prefixes) == 0 {
		return key
	}
	return s.prefixes[0] + name
}

func (s scope) get() values { return func(name string) string { return s.server.value(s.key(name)) } }

// secret refuses what a configuration provider would have replaced, or the reference would be the password.
func (s scope) secret(name string) string {
	value := s.get().text(name)
	if len(s.get().list("config.providers")) > 0 && strings.Contains(value, "${") {
		s.fail(s.key(name), "refers to a configuration provider, and this release has none: write the value in, or give it with --override")
	}
	return value
}

// readsKey reports whether a scoped key names one of the node's listeners, and at most a mechanism after it.
func (s *Server) readsKey(key string) bool {
	base := scopedBase(key)
	return slices.ContainsFunc(slices.Sorted(maps.Keys(s.protocols)), func(listener string) bool {
		own := scope{}.listener(listener)
		return key == own.prefixes[0]+base.name ||
			slices.ContainsFunc(mechanisms, func(m Mechanism) bool { return key == own.mechanism(m).prefixes[0]+base.name })
	})
}

// checkScopes finds a prefix that is misspelt, which would leave its listener with the common value.
func (l *loader) checkScopes() {
	for _, key := range slices.Sorted(maps.Keys(l.server.given)) {
		if scopedBase(key) != nil && !l.server.readsKey(key) {
			l.warnOnce(key, "is ignored, as it names no listener or mechanism of this node; write them in lower case")
		}
	}
}
