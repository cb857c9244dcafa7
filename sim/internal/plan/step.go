package plan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"odradek/disksim"
	"odradek/sim/internal/zookeeper"
)

// Kind is what a [Step] does.
type Kind string

// The faults of a node.
const (
	Crash     Kind = "crash"      // kill -9, and a start after For
	PowerCut  Kind = "power-cut"  // likewise, and the page cache is lost
	Wipe      Kind = "wipe"       // likewise, and the whole disk
	Restart   Kind = "restart"    // SIGTERM, and a start For after the exit
	LoseLogs  Kind = "lose-logs"  // likewise, and the partitions' directories are removed meanwhile
	Pause     Kind = "pause"      // every machine freezes For a time
	Reset     Kind = "reset"      // Percent of the connections break
	JumpClock Kind = "jump-clock" // the wall clock moves By a time
	FailSync  Kind = "fail-sync"  // the next sync of File fails, and the host is rebooted For after the halt
	FailWrite Kind = "fail-write" // the next write to File fails, and the node is started For after the halt
	DiskFull  Kind = "disk-full"  // every write fails For a time
	FillDisk  Kind = "fill-disk"  // another program holds all free space For a time
	FlipBit   Kind = "flip-bit"   // in File, and the disk is replaced after For
)

// The faults of links, which last For a time.
const (
	Isolate   Kind = "isolate"    // from the other nodes and ZooKeeper, and not from clients
	BlackHole Kind = "black-hole" // from everyone
	Partition Kind = "partition"  // from Peer
	Slow      Kind = "slow"       // By a time or to a Rate, towards Peer or everyone
)

// The faults of a cluster on ZooKeeper.
const (
	Expire    Kind = "expire"     // a node's session ends
	DropWrite Kind = "drop-write" // its next write to Znode loses the connection, and meets a Fate
	Evict     Kind = "evict"      // an operator deletes its /brokers/ids/N
	Depose    Kind = "depose"     // or /controller
)

func sessionFaults() []Kind { return []Kind{Expire, DropWrite, Evict, Depose} }

// What an operator asks of a partition.
const (
	Reassign      Kind = "reassign" // to Replicas
	Cancel        Kind = "cancel"   // a reassignment
	Elect         Kind = "elect"    // the preferred leader
	ElectUnclean  Kind = "elect-unclean"
	SetMinISR     Kind = "set-min-isr"    // of its topic
	DeleteRecords Kind = "delete-records" // Percent of what is committed
)

// The steps that only steer a script.
const (
	Start Kind = "start" // ends a node's downtime or pause
	Heal  Kind = "heal"  // ends the link faults that were aimed at a node
	Wait  Kind = "wait"  // does nothing, once its time has come
	End   Kind = "end"   // ends the fault phase
)

func operations() []Kind {
	return []Kind{Reassign, Cancel, Elect, ElectUnclean, SetMinISR, DeleteRecords}
}

func kinds() []Kind {
	return slices.Concat([]Kind{
		Crash, PowerCut, Wipe, Restart, LoseLogs, Pause, Reset, JumpClock, FailSync, FailWrite, DiskFull, FillDisk, FlipBit,
		Isolate, BlackHole, Partition, Slow, Start, Heal, Wait, End,
	}, sessionFaults(), operations())
}

// IsOperation reports whether the step is a request of the operator's.
func (k Kind) IsOperation() bool { return slices.Contains(operations(), k) }

// Steers reports whether a step only waits, or ends faults.
func (k Kind) Steers() bool { return k == Start || k == Heal || k == Wait || k == End }

// Faults counts the steps that do more than steer.
func (p *Plan) Faults() (count int) {
	for _, s := range p.Steps {
		if !s.Kind.Steers() {
			count++
		}
	}
	return count
}

// picksItsCall reports whether File is the fault's own, and not that of a call to wait for.
func (k Kind) picksItsCall() bool { return k == FailSync || k == FailWrite || k == FlipBit }

// A Way is a direction of a link, as its target sees it.
type Way string

// The ways.
const (
	BothWays Way = "both"
	Out      Way = "out"
	In       Way = "in"
)

// A Port narrows a link fault to the streams that were dialed to one listener.
type Port string

// The ports.
const (
	AnyPort        Port = "any"
	BrokerPort     Port = "broker"     // produces, fetches and replication
	ControllerPort Port = "controller" // Raft, heartbeats, metadata and changes of an ISR
	ZooKeeperPort  Port = "zookeeper"  // a node's session
)

const (
	// AnyCall is the value of [Step.On] that every disk call matches.
	AnyCall disksim.Op = "call"
	// MetadataLog is the name of a voter's file.
	MetadataLog = "raft.wal"
)

// A Step is a fault, or an act of the operator. It is armed at a time, or by the
// step before it. Then it waits for a situation, if When is set; picks its
// target; waits for a disk call there, if On is set; and strikes After that.
type Step struct {
	At     time.Duration
	Then   bool // the step before arms it, as that strikes
	Far    bool // its targets and its situation are the far cluster's
	Kind   Kind
	Target Target

	For, By time.Duration
	Percent int

	Peer   Target
	Way    Way
	Port   Port
	Rate   int // bytes a second
	Resets int // percent of the stalled streams that do not outlast the fault

	Replicas []int32
	MinISR   int

	Fate  zookeeper.Fate // a late write lands By a time
	Znode string         // a part of a path

	When  Situation
	On    disksim.Op
	File  string // a suffix of the call's path
	Skip  int    // matching calls, or without On situations, that pass first
	After time.Duration
}

// AsWait is a step that is cued as this one is, and does nothing.
func (s Step) AsWait() Step {
	w := defaultStep(Wait)
	if w.At, w.Then, w.Far, w.When, w.After = s.At, s.Then, s.Far, s.When, s.After; s.Target.Who != TheLink {
		w.Target = s.Target
	}
	if s.On == "" {
		w.Skip = s.Skip
	}
	return w
}

var errStepSyntax = errors.New(`a fault reads like "at 5s pause node 1 for 8s"`)

func (p *Plan) parseStep(then bool, words []string) error {
	// A target is one word from here on.
	for i := 0; i+1 < len(words); i++ {
		if Who(words[i]).IsNumbered() {
			words = slices.Replace(words, i, i+2, words[i]+" "+words[i+1])
		}
	}
	s := defaultStep("")
	if s.Then = then; !then && len(words) > 0 {
		if err := duration("at", &s.At, 0, day).set(words[0]); err != nil {
			return err
		}
		words = words[1:]
	}
	if s.Far = len(words) > 0 && words[0] == farWord; s.Far {
		words = words[1:]
	}
	if len(words) == 0 {
		return errStepSyntax
	}
	if err := choice("fault", &s.Kind, kinds()...).set(words[0]); err != nil {
		return err
	}
	if words = words[1:]; len(words)%2 == 1 {
		if err := s.Target.parse(words[0]); err != nil {
			return err
		}
		words = words[1:]
	} else if s.Kind != Wait && s.Kind != End && s.Kind != Depose {
		return errStepSyntax
	}
	for pair := range slices.Chunk(words, 2) {
		if err := assign(s.fields(), pair[0], pair[1]); err != nil {
			return err
		}
	}
	in, err := p.clusterOf(&s)
	if err == nil {
		err = errors.Join(p.checkStep(&s), in.checkZooKeeperStep(&s), in.checkGroupStep(&s), in.checkProcessStep(&s), in.checkTarget(&s, s.Target), in.checkTarget(&s, s.Peer))
	}
	p.Steps = append(p.Steps, s)
	return err
}

func (p *Plan) checkStep(s *Step) error {
	switch {
	case s.Then && len(p.Steps) == 0:
		return errors.New(`there is no step above for "then" to follow`)
	case s.At >= p.Length:
		return fmt.Errorf("the faults end at %v; raise that with a line \"length\" above this one", p.Length)
	case s.Kind.IsOperation() && s.Target.Who != ThePartition:
		return fmt.Errorf("%s takes a partition, such as orders-0", s.Kind)
	case !s.Kind.IsOperation() && (s.Target.Who == ThePartition || s.Target.Who == Clients), s.Peer.Who == ThePartition:
		return fmt.Errorf("%s takes nodes, such as \"node 1\" or leader(orders-0)", s.Kind)
	case s.Kind == Partition && s.Peer.Who == Nobody:
		return errors.New(`partition needs a peer, such as "from node 2"`)
	case s.Kind == Reassign && len(s.Replicas) == 0, s.Kind == SetMinISR && s.MinISR == 0:
		return fmt.Errorf(`%s needs "to"`, s.Kind)
	case s.On != "" && (s.Kind.IsOperation() || s.Target.Who == Nobody):
		return errors.New("a disk call needs a node as the target")
	case s.On == "" && s.File != "" && !s.Kind.picksItsCall():
		return errors.New(`file needs a disk call, such as "on write"`)
	case s.On == "" && s.When == "" && (s.Skip > 0 || s.After > 0 && !s.Then):
		return errors.New(`skip and after need something to wait for, such as "on write" or "when isr-shrank"`)
	}
	return nil
}
