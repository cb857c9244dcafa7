package zookeeper

import (
	"strconv"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// presence is what a session knows of the node's own /brokers/ids/N.
type presence struct {
	presenceKnown       bool
	present, obstructed bool
}

func (s *Store) ownPath() string { return numbered(presentPath, s.options.Self.ID) }

func (s *Store) readPresence() *request {
	s.presenceKnown = true
	return read(s.foundPresence, env.ZnodeRead{Path: s.ownPath(), Watch: true})
}

// foundPresence counts only a znode of this session. One of the node's last life
// would vanish with that life's session (KAFKA-7165).
func (s *Store) foundPresence(znodes []env.Znode) error {
	z := znodes[0]
	s.present = z.Exists && z.Owner == s.id
	s.obstructed = z.Exists && !s.present
	switch {
	case s.obstructed:
		other, _ := unmarshal[presenceZnode](s.ownPath(), z.Data) // only for the log
		s.env.Log.Warn("waiting for another session to expire, as it has this broker's id",
			"znode", s.absolute(s.ownPath()), "session", sessionName(z.Owner), "address", config.JoinAddress(other.Host, int(other.Port)))
	case !s.present:
		s.request = write(func(o outcome) error {
			s.presenceKnown = false
			return o.raced(env.ErrZnodeExists)
		}, env.ZnodeWrite{Op: env.CreateEphemeral, Path: s.ownPath(), Data: s.describeSelf()})
	}
	return nil
}

func (s *Store) describeSelf() []byte {
	self := &s.options.Self
	first, _ := self.Endpoint(self.InterBroker)
	z := presenceZnode{
		Version: 5, Host: first.Host, Port: first.Port, Protocols: map[string]string{},
		Rack: self.Rack, JMXPort: -1, Timestamp: s.env.Clock.WallMs(),
	}
	for _, e := range self.Endpoints {
		z.Endpoints, z.Protocols[e.Listener] = append(z.Endpoints, e.String()), string(s.settings.Security.Guards[e.Listener].Protocol)
	}
	z.Own.Incarnation = self.Incarnation
	return marshal(z)
}

// A Presence is a broker's ephemeral znode.
type Presence struct {
	Incarnation kafka.UUID
	// Created rises with each znode.
	Created int64
}

// A Roll is the brokers that were alive at one time. It is never changed.
type Roll struct {
	Present map[kafka.BrokerID]Presence
}

// Roll returns the latest. It needs [Store.Leadership].
func (s *Store) Roll() *Roll { return s.term.roll }

// callRoll lists /brokers/ids, and then reads who is behind each.
func (s *Store) callRoll() *request {
	s.term.listed = true
	return read(func(listing []env.Znode) error {
		var ids []kafka.BrokerID
		reads := []env.ZnodeRead{}
		for _, name := range listing[0].Children {
			if id, ok := parseNumber[kafka.BrokerID](name); ok {
				ids, reads = append(ids, id), append(reads, env.ZnodeRead{Path: child(presentPath, name)})
			}
		}
		if len(reads) == 0 {
			return s.takeRoll(nil, nil)
		}
		s.request = read(func(znodes []env.Znode) error { return s.takeRoll(ids, znodes) }, reads...)
		return nil
	}, env.ZnodeRead{Path: presentPath, Children: true, Watch: true})
}

func (s *Store) takeRoll(ids []kafka.BrokerID, znodes []env.Znode) error {
	roll := &Roll{map[kafka.BrokerID]Presence{}}
	for i, z := range znodes {
		path := numbered(presentPath, ids[i])
		switch b, err := unmarshal[presenceZnode](path, z.Data); {
		case !z.Exists:
		case err != nil || b.Own.Incarnation == kafka.UUID{}:
			s.env.Log.Warn("ignoring a broker that is not Odradek; stop it, as the two cannot share a cluster", "znode", s.absolute(path))
		default:
			roll.Present[ids[i]] = Presence{b.Own.Incarnation, z.Created}
		}
	}
	s.term.roll = roll
	return nil
}

// parseNumber reads what [numbered] writes.
func parseNumber[N ~int32](name string) (N, bool) {
	number, err := strconv.ParseUint(name, 10, 31)
	return N(number), err == nil && strconv.Itoa(int(number)) == name
}
