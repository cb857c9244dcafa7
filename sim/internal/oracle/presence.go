package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"odradek/node/env"
	"odradek/node/view"
	"odradek/sim/internal/plan"
)

const (
	patrolInterval = 50 * time.Millisecond
	// maxUnmoved is how many looks in a row may find a controller that has had the news, and has not acted.
	maxUnmoved = 4
)

// A presence is a broker's ephemeral znode.
type presence struct {
	Own struct {
		Incarnation string `json:"incarnation"`
	} `json:"odradek"`
}

// A contender is a node's part in ZooKeeper.
type contender struct {
	view.Contender
	owned    []int64 // the sessions that have made its ephemeral znode
	zombieIn int32   // the last epoch in which it was noted as one
}

func presencePath(id int32) string { return presencesPath + "/" + strconv.Itoa(int(id)) }

// PresenceZnode is the path of a broker's ephemeral znode.
func (o *Oracle) PresenceZnode(id int32) string { return o.plan.ZooKeeper.Chroot + presencePath(id) }

func (o *Oracle) sawPresence(z *env.Znode) {
	if z == nil {
		return
	}
	o.store.presences[z.Created], _ = parse[presence](z)
	for _, n := range o.nodes {
		if z == o.znode(presencePath(n.id)) {
			n.contender.owned = append(n.contender.owned, z.Owner)
		}
	}
}

// alive reports whether the znode of a broker's registered life is still there.
func (o *Oracle) alive(id int32) bool {
	z := o.znode(presencePath(id))
	return z != nil && z.Created == o.store.tree.registrations[id].Presence
}

// checkRegistration holds a broker's lives to its znodes: one for each, which ends with it and no sooner.
func (o *Oracle) checkRegistration(name string, z *env.Znode) {
	id, _ := parseID(name)
	was, known := o.store.tree.registrations[id]
	is, _ := parse[registration](z)
	switch {
	case o.store.presences[is.Presence].Own.Incarnation != is.Incarnation:
		o.world.Fail("borrowed-znode", "broker %d is registered by a znode that its process has not made: %+v", id, is)
	case !known:
	case is.Presence != was.Presence && is.Epoch <= was.Epoch:
		o.world.Fail(badMetadata, "broker %d has a new znode, but no new epoch: %+v after %+v", id, is, was)
	case is.Fenced && !was.Fenced && !is.Stopping && o.alive(id):
		o.world.Fail("fenced-alive", "broker %d is fenced, though its znode has never gone: %+v after %+v", id, is, was)
	case is.Epoch > was.Epoch && is.Incarnation == was.Incarnation:
		o.Note(plan.BrokerRenewed, id)
	}
}

func (n *Node) seeContender(is view.Contender) {
	s, was := n.store, n.contender.Contender
	if is == was {
		return
	}
	n.contender.Contender = is
	n.world.Tracef(n.host.Name, "contender: %+v", is)
	if is.Epoch > 0 && (int(is.Epoch) > len(s.winners) || s.winners[is.Epoch-1] != is.Session) {
		n.world.Fail("two-controllers", "node %d claims controller epoch %d, which its session has not won", n.id, is.Epoch)
	}
	if is.Present && !slices.Contains(n.contender.owned, is.Session) {
		n.world.Fail("borrowed-znode", "node %d counts on a %s that its session has not made", n.id, presencePath(n.id))
	}
	n.noteContender(was, is)
}

func (n *Node) noteContender(was, is view.Contender) {
	if is.Leading && (!was.Leading || was.Epoch != is.Epoch) {
		if n.store.everLed {
			n.Note(plan.ControllerElected, n.id)
		}
		n.store.everLed = true
	}
	for _, change := range []struct {
		happened  bool
		situation plan.Situation
	}{
		{is.Pending && !was.Pending, plan.DecisionPending},
		{was.Pending && is.Epoch != was.Epoch, plan.DecisionOrphaned},
		{is.Unsure && !was.Unsure, plan.WriteUnsure},
		{is.Obstructed && !was.Obstructed, plan.StaleEphemeral},
	} {
		if change.happened {
			n.Note(change.situation, n.id)
		}
	}
	for _, other := range n.nodes {
		if c := &other.contender; is.Leading && c.Leading && c.Epoch < is.Epoch && c.zombieIn < c.Epoch {
			c.zombieIn = c.Epoch
			n.Note(plan.ZombieController, other.id)
		}
	}
}

// HasSession reports whether this life of the node has one.
func (n *Node) HasSession() bool { return n.contender.Session != 0 }

func (n *Node) leadsNewestEpoch() bool {
	return n.contender.Leading && int(n.contender.Epoch) == len(n.store.winners)
}

// patrol looks for what no event announces: an outage, and a controller that does nothing.
func (o *Oracle) patrol() {
	s, interval := o.store, patrolInterval
	for _, n := range o.plan.Nodes {
		interval = max(interval, 4*n.Jitter)
	}
	o.world.After(interval, o.patrol)
	if s.ensemble.Leader() > 0 {
		s.outageSince, s.outageNoted = env.Never, false
	} else if s.outageSince == env.Never {
		s.outageSince = o.world.Now()
		o.Note(plan.EnsembleDown, 0)
	}
	id, duty := o.Controller(), o.duty()
	if duty == "" || id == 0 || !o.nodes[id-1].knowsAll() {
		s.unmoved = 0
	} else if s.unmoved++; s.unmoved > maxUnmoved {
		o.world.Fail("idle-controller", "node %d has heard all there is to hear, but does not %s", id, duty)
	}
}

// duty says what the controller has yet to do, or is empty.
func (o *Oracle) duty() string {
	if dead := slices.IndexFunc(o.nodes, func(n *Node) bool { return !o.fenced(n.id) && !o.alive(n.id) }); dead >= 0 {
		return fmt.Sprintf("fence broker %d, whose znode is gone", dead+1)
	}
	switch halfCreated, halfDeleted := o.store.tree.unfinished(); {
	case halfCreated != "":
		return "give each partition of " + halfCreated + " a state"
	case halfDeleted != "":
		return "sweep up the deleted topic " + halfDeleted
	}
	return ""
}

// knowsAll reports whether a controller has nothing left to write or to hear.
func (n *Node) knowsAll() bool {
	return !n.contender.Pending && !n.host.Paused(0) && n.store.ensemble.UpToDate(n.contender.Session)
}

// noteServiceInOutage is told when records are committed.
func (o *Oracle) noteServiceInOutage(leader int32) {
	if s := o.store; s != nil && !s.outageNoted && s.outageSince != env.Never && o.world.Now().Sub(s.outageSince) > s.ensemble.LongestTimeout() {
		s.outageNoted = true
		o.Note(plan.ServedInOutage, leader)
	}
}

// unsettled says what is amiss in ZooKeeper, or is empty.
func (o *Oracle) unsettled() string {
	if !o.store.ensemble.Whole() {
		return "the ensemble is not whole"
	}
	for _, n := range o.nodes {
		if c := n.contender.Contender; !c.Connected || !o.alive(n.id) || o.znode(presencePath(n.id)).Owner != c.Session {
			return fmt.Sprintf("node %d is not registered by a znode of its own session: %+v", n.id, c)
		}
	}
	if o.znode(controllerPath) == nil {
		return "there is no " + controllerPath
	}
	if name, _ := o.store.tree.unfinished(); name != "" && o.plan.Topic(name).Churn == 0 {
		return "some partitions of " + name + " have no state"
	}
	return ""
}

// CheckDeparted requires the nodes, which have all stopped cleanly, to have left no ephemeral znode.
func (o *Oracle) CheckDeparted() {
	for _, n := range o.nodes {
		if o.store != nil && o.znode(presencePath(n.id)) != nil {
			o.world.Fail("leak", "node %d has shut down without closing its session", n.id)
		}
	}
}
