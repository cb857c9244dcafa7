package config

import (
	"slices"
	"strconv"
	"strings"
)

const (
	rolesKey     = "process.roles"
	votersKey    = "controller.quorum.voters"
	bootstrapKey = "controller.quorum.bootstrap.servers"
)

const maxVoters = 7

// A Voter is a member of the controllers' quorum.
type Voter struct {
	ID      int32  // -1 if only the address is known
	Address string // host:port
}

func (l *loader) roles() {
	roles := l.get.list(rolesKey)
	if len(roles) == 0 {
		roles = []string{"broker", "controller"}
	}
	l.server.IsBroker, l.server.IsController = slices.Contains(roles, "broker"), slices.Contains(roles, "controller")
}

// voters reads the quorum. As in Kafka, a list with ids wins over one without.
func (l *loader) voters() {
	s, key := l.server, votersKey
	if len(l.get.list(key)) == 0 {
		key = bootstrapKey
	}
	for _, item := range l.get.list(key) {
		l.addVoter(key, item)
	}
	if !l.sound(key, rolesKey, listenersKey, controllersKey, "node.id", "broker.id") {
		return
	}
	id := int32(l.get.long("node.id"))
	listed := slices.ContainsFunc(s.Voters, func(v Voter) bool { return v.ID == id })
	switch count := len(s.Voters); {
	case count == 0 && !s.IsController:
		l.fail(rolesKey, "has no controller, and neither %s nor %s names one", votersKey, bootstrapKey)
	case (s.IsController || key == votersKey) && count > maxVoters:
		l.fail(key, "names %d voters, but a quorum has at most %d", count, maxVoters)
	case key == votersKey && s.IsController && !listed:
		l.fail(key, "node %d is a controller, but not one of the voters; add it, or set %s=broker", id, rolesKey)
	case listed && !s.IsController:
		l.fail(key, "node %d is one of the voters, but %s has no controller", id, rolesKey)
	case count > 1 && s.votesAtClientPort(id):
		l.fail(key, "gives node %d the port of its listener for clients; list the ports of the controllers' listeners", id)
	case count > 1 && s.IsController && !s.listens(true):
		l.fail(key, "other nodes cannot reach this controller: add a listener for them, and name it in %s", controllersKey)
	case s.IsController && count > 0 && count%2 == 0:
		l.warn("%s names %d voters, which survive no more failures than %d; that is for the time of a change", key, count, count-1)
	}
}

func (s *Server) votesAtClientPort(id int32) bool {
	return slices.ContainsFunc(s.Voters, func(v Voter) bool {
		_, port := v.HostPort()
		binds := func(controller bool) bool {
			return slices.ContainsFunc(s.Listeners, func(l Listener) bool { return l.Controller == controller && l.Port == port })
		}
		return v.ID == id && binds(false) && !binds(true)
	})
}

func (l *loader) addVoter(key, item string) {
	voter, address, form, wellFormed := Voter{ID: -1}, item, "host:port", true
	if key == votersKey {
		var id string
		id, address, _ = strings.Cut(item, "@")
		number, err := strconv.ParseUint(id, 10, 31)
		voter.ID, form, wellFormed = int32(number), "id@host:port", err == nil
	}
	host, port, ok := splitAddress(address)
	voter.Address = JoinAddress(host, port)
	repeats := func(v Voter) bool { return v.Address == voter.Address || v.ID >= 0 && v.ID == voter.ID }
	switch {
	case !ok || !wellFormed:
		l.fail(key, "%s is not %s", quote(item), form)
	case slices.ContainsFunc(l.server.Voters, repeats):
		l.fail(key, "%s repeats the id or the address of another voter", quote(item))
	default:
		l.server.Voters = append(l.server.Voters, voter)
	}
}

// JoinAddress writes host:port, with an IPv6 host in brackets.
func JoinAddress(host string, port int) string {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return host + ":" + strconv.Itoa(port)
}

// HostPort takes the voter's address apart.
func (v Voter) HostPort() (host string, port int) {
	host, port, _ = splitAddress(v.Address)
	return host, port
}
