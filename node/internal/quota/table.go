package quota

import (
	"crypto/sha256"
	"iter"
	"net/netip"
	"strconv"
	"unicode/utf8"

	"odradek/node/config"
	"odradek/node/internal/frozen"
	"odradek/node/internal/kafka"
)

// The kinds of entity, as the protocol names them.
const (
	User     = "user"
	ClientID = "client-id"
	IP       = "ip"
)

// A Meter is something whose rate is limited, by its name in the protocol.
type Meter string

// The meters of clients.
const (
	Produced    Meter = "producer_byte_rate"
	Fetched     Meter = "consumer_byte_rate"
	Connections Meter = "connection_creation_rate"
)

// Limits keep a table within what either store holds.
const (
	MaxEntities  = 30_000
	maxNameBytes = 1024
)

// A Name is one part of an entity. Its zero value says that the entity has no such part.
// The JSON names here and below are a stored format.
type Name struct {
	Text    string `json:"name,omitempty"`
	Default bool   `json:"default,omitempty"`
}

// An Entity is a user, a client id, both together, or an address.
type Entity struct {
	User     Name `json:"user,omitzero"`
	ClientID Name `json:"client_id,omitzero"`
	IP       Name `json:"ip,omitzero"`
}

// A Quota is all the rates of an entity, in a second on each broker.
type Quota struct {
	Entity
	Rates map[Meter]int64 `json:"rates,omitempty"`
}

// Part returns the name of a kind, or nil if there is no such kind.
func (e *Entity) Part(kind string) *Name {
	switch kind {
	case User:
		return &e.User
	case ClientID:
		return &e.ClientID
	case IP:
		return &e.IP
	}
	return nil
}

// Key is different for each entity.
func (e Entity) Key() (key string) {
	for _, n := range [...]Name{e.User, e.ClientID, e.IP} {
		if key += strconv.Itoa(len(n.Text)) + ":" + n.Text; n.Default {
			key += "*"
		}
	}
	return key
}

// Check returns the first thing that no entity may have.
func (e Entity) Check() *kafka.Error {
	invalid := kafka.InvalidRequest.Errorf
	switch _, notIP := netip.ParseAddr(e.IP.Text); {
	case e == Entity{}:
		return invalid("A quota is for a user, a client-id, both, or an ip.")
	case e.IP != Name{} && e != Entity{IP: e.IP}:
		return invalid("A quota for an ip cannot be for a user or a client-id too.")
	case e.IP.Text != "" && (notIP != nil || e.IP.Text != config.CanonicalHost(e.IP.Text)):
		return invalid("%.100q is not an IP address.", e.IP.Text)
	case max(len(e.User.Text), len(e.ClientID.Text)) > maxNameBytes || !utf8.ValidString(e.User.Text) || !utf8.ValidString(e.ClientID.Text):
		return invalid("A name in a quota is at most %d bytes of UTF-8.", maxNameBytes)
	}
	return nil
}

// CheckMeter refuses one that the entity cannot have.
func (e Entity) CheckMeter(m Meter) *kafka.Error {
	switch invalid, isIP := kafka.InvalidRequest.Errorf, e.IP != (Name{}); {
	case m == "request_percentage" || m == "controller_mutation_rate":
		return invalid("This release has no quota %s; it has %s, %s and %s.", m, Produced, Fetched, Connections)
	case isIP && m != Connections:
		return invalid("An ip has no quota %.100q, only %s.", m, Connections)
	case !isIP && m != Produced && m != Fetched:
		return invalid("A user or a client-id has no quota %.100q, only %s and %s.", m, Produced, Fetched)
	}
	return nil
}

// A Table is all the quotas of a cluster. Its zero value has none, and a changed one is not == to it.
type Table struct{ byKey frozen.Map[*Quota] }

// With returns the table in which a quota replaces that of its entity.
func (t Table) With(q *Quota) Table { return Table{t.byKey.With(q.Key(), q, len(q.Rates) > 0)} }

// Len counts the entities.
func (t Table) Len() int { return t.byKey.Len() }

// Quotas yields them all.
func (t Table) Quotas() iter.Seq[*Quota] { return t.byKey.Values() }

// Rates returns those that were given to this very entity.
func (t Table) Rates(e Entity) map[Meter]int64 {
	if q := t.byKey.Get(e.Key()); q != nil {
		return q.Rates
	}
	return nil
}

// An Account is those who share a rate. Its size does not depend on the names that clients choose.
type Account [16]byte

// AccountOf returns that of a meter and whoever is named.
func AccountOf(m Meter, who string) Account {
	sum := sha256.Sum256([]byte(string(m) + ":" + who))
	return Account(sum[:])
}

// A Share is a rate and its account. A rate of 0 is no limit.
type Share struct {
	Account Account
	Rate    int64
}

// OfClient finds the narrowest quota that covers a client. Those who agree with it in
// all the parts that the quota's entity has, named or default, share it.
func (t Table) OfClient(m Meter, user, clientID string) Share {
	if t.Len() == 0 {
		return Share{}
	}
	for _, u := range candidates(user) {
		for _, c := range candidates(clientID) {
			if rate := t.Rates(Entity{User: u, ClientID: c})[m]; rate > 0 {
				return Share{AccountOf(m, Entity{User: u.filled(user), ClientID: c.filled(clientID)}.Key()), rate}
			}
		}
	}
	return Share{}
}

// candidates is in the order of precedence. No entity has an empty name.
func candidates(name string) []Name {
	all := []Name{{Text: name}, {Default: true}, {}}
	if name == "" {
		return all[1:]
	}
	return all
}

func (n Name) filled(name string) Name {
	if n == (Name{}) {
		return n
	}
	return Name{Text: name, Default: name == ""}
}

// OfAddress finds the rate at which a host may connect.
func (t Table) OfAddress(host string) Share {
	for _, name := range [...]Name{{Text: host}, {Default: true}} {
		if rate := t.Rates(Entity{IP: name})[Connections]; rate > 0 {
			return Share{AccountOf(Connections, host), rate}
		}
	}
	return Share{}
}
