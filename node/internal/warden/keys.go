package warden

import (
	"errors"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/auth"
)

// rereadInterval is the least between two readings of a key set, as any stranger can name an unknown key.
const rereadInterval = time.Second

// KeysWanted asks for the keys of a listener's tokens. It comes back with Keys, which are
// nil if they have never been read.
type KeysWanted struct {
	From   env.Address
	Tokens *config.Tokens
	KeyID  string
	Keys   *auth.KeySet
}

// Subject implements env.Message.
func (*KeysWanted) Subject() string { return "keys" }

type keySet struct {
	keys          *auth.KeySet
	readAt, after env.Time // of the last success; the earliest next attempt
	reading       bool
	failing       bool // the last attempt has, so nobody whose key is known waits for the next
	waiting       []*KeysWanted
}

// loadKeySets reads them before anyone asks, so that a wrong URL is in the log at once.
func (m *machine) loadKeySets() {
	settings := m.settings()
	for _, l := range settings.Listeners {
		if address := settings.Security.Guards[l.Name].Tokens.KeySet; address != "" && m.keySets[address] == nil {
			m.keySets[address] = &keySet{}
			m.read(address)
		}
	}
}

func (m *machine) wanted(w *KeysWanted) {
	address, now := w.Tokens.KeySet, m.env.Clock.Now()
	set := m.keySets[address]
	known := set.keys.Has(w.KeyID)
	outdated := !known || now.Sub(set.readAt) >= w.Tokens.Refresh
	if outdated && !set.reading && now >= set.after {
		m.read(address)
	}
	if outdated && set.reading && (!known || !set.failing) {
		set.waiting = append(set.waiting, w)
	} else {
		m.answer(w, set)
	}
}

func (m *machine) answer(w *KeysWanted, set *keySet) {
	w.Keys = set.keys
	m.env.Mail.Send(w.From, w)
}

func (m *machine) read(address string) {
	m.keySets[address].reading = true
	if web, ok := m.env.Network.(env.Web); ok {
		web.Fetch(address)
	} else {
		m.fetched(env.Fetched{URL: address, Err: errors.ErrUnsupported})
	}
}

// fetched keeps the old keys after a failure, so that the cluster outlasts its issuer's outage.
func (m *machine) fetched(result env.Fetched) {
	set, now, err := m.keySets[result.URL], m.env.Clock.Now(), result.Err
	var keys *auth.KeySet
	if err == nil {
		keys, err = auth.ParseKeySet(result.Body)
	}
	if err == nil {
		set.keys, set.readAt = keys, now
	} else if !set.failing {
		m.env.Log.Warn("cannot read the keys of sasl.oauthbearer.jwks.endpoint.url", "error", err)
	}
	set.reading, set.failing, set.after = false, err != nil, now.Add(rereadInterval)
	for _, w := range set.waiting {
		m.answer(w, set)
	}
	set.waiting = nil
}
