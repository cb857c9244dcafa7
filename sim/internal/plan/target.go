package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Who is a way to name nodes.
type Who string

// The ways. Most are resolved only when their step's time has come.
const (
	Nobody       Who = ""
	Listed       Who = "node"
	All          Who = "all"
	Controller   Who = "controller" // the active one
	Standby      Who = "standby"    // another node that could be
	Leader       Who = "leader"
	Follower     Who = "follower" // another replica, from the ISR if it has one
	It           Who = "it"       // the node that the awaited situation is about
	Same         Who = "same"     // the target of the step before
	Clients      Who = "clients"
	ThePartition Who = "partition" // no node: what an operation is about

	Servers        Who = "server" // of ZooKeeper, by number
	Ensemble       Who = "zookeeper"
	EnsembleLeader Who = "zookeeper-leader"
)

// IsNumbered reports whether a list of numbers follows the word.
func (w Who) IsNumbered() bool { return w == Listed || w == Servers || w.IsProcess() }

// A Target is what a step acts on.
type Target struct {
	Who   Who
	Nodes []int32 // of Listed, Servers and clients' processes
	Group string  // of Coordinator, or a transactional id
	// The partition of Leader, Follower and ThePartition:
	Topic string
	Index int32
}

// Nodes names nodes by their ids.
func Nodes(ids ...int32) Target { return Target{Who: Listed, Nodes: ids} }

// as names another part of the same partition.
func (t Target) as(who Who) Target { return Target{Who: who, Topic: t.Topic, Index: t.Index} }

func (t *Target) String() string {
	partition := t.Topic + "-" + strconv.Itoa(int(t.Index))
	if t.Who.IsNumbered() {
		return string(t.Who) + " " + idsText(t.Nodes)
	}
	switch t.Who {
	case Coordinator:
		return string(t.Who) + "(" + t.Group + ")"
	case Leader, Follower:
		return string(t.Who) + "(" + partition + ")"
	case ThePartition:
		return partition
	default:
		return string(t.Who)
	}
}

func (t *Target) parse(text string) error {
	if who, list, ok := strings.Cut(text, " "); ok {
		*t = Target{Who: Who(who)}
		return ids(who, &t.Nodes).set(list)
	}
	if *t = (Target{Who: Who(text)}); slices.Contains([]Who{All, Controller, Standby, It, Same, Clients, Ensemble, EnsembleLeader, TheLink}, t.Who) {
		return nil
	}
	if rest, ok := strings.CutPrefix(text, string(Coordinator)+"("); ok && len(rest) > 1 && strings.HasSuffix(rest, ")") {
		*t = Target{Who: Coordinator, Group: strings.TrimSuffix(rest, ")")}
		return nil
	}
	t.Who = ThePartition
	partition := text
	for _, who := range []Who{Leader, Follower} {
		if rest, ok := strings.CutPrefix(text, string(who)+"("); ok && strings.HasSuffix(rest, ")") {
			t.Who, partition = who, strings.TrimSuffix(rest, ")")
		}
	}
	topic, index, ok := SplitPartition(partition)
	if !ok {
		return fmt.Errorf("%q is not a target such as \"node 1\", leader(orders-0), follower(orders-0), controller or all", text)
	}
	t.Topic, t.Index = topic, index
	return nil
}

// SplitPartition takes a name such as orders-0 apart.
func SplitPartition(name string) (topic string, index int32, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	number, err := strconv.ParseInt(name[dash+1:], 10, 32)
	if dash < 1 || err != nil {
		return "", 0, false
	}
	return name[:dash], int32(number), true
}

// CheckPartition says why no run of the plan has a partition with this name.
func (p *Plan) CheckPartition(name string) error {
	var t Target
	if t.parse(name) != nil || t.Who != ThePartition {
		return fmt.Errorf("%q is not a partition, such as orders-0", name)
	}
	if !IsInternal(t.Topic) && int(t.Index) >= p.Topic(t.Topic).width() {
		return fmt.Errorf("the plan has no partition %s", name)
	}
	return nil
}

func (p *Plan) checkTarget(s *Step, t Target) error {
	switch {
	case t.Who == Listed && int(slices.Max(t.Nodes)) > len(p.Nodes):
		return fmt.Errorf("there is no node %d above this line", slices.Max(t.Nodes))
	case t.Topic != "" && (t.Topic != SchemasTopic || !p.HasRegistry()) && (t.Topic != OffsetsTopic || len(p.Members)+len(p.Streamers) == 0) && (t.Topic != TransactionsTopic || !p.Transacts()) && p.Topic(t.Topic).Name == "":
		return fmt.Errorf("there is no topic %s above this line", t.Topic)
	case t.Who == It && (s.When == "" || s.When == Whole):
		return errors.New(`"it" needs a situation, such as "when leader-elected"`)
	case t.Who == Same && !s.Then:
		return errors.New(`"same" needs "then"`)
	}
	return nil
}
