package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
)

const (
	// OffsetsTopic is the one that the brokers make for consumer groups.
	OffsetsTopic = "__consumer_offsets"
	// DoubleOwnership is the kind of failure in which a partition has two owners.
	DoubleOwnership = "double-ownership"
)

// The targets of groups.
const (
	Members     Who = "member" // by number
	Coordinator Who = "coordinator"
)

// The situations of groups.
const (
	OffsetCommitted   Situation = "offset-committed"   // the coordinator has acknowledged a commit
	CommitUnsure      Situation = "commit-unsure"      // a member does not know what came of one
	CommitFenced      Situation = "commit-fenced"      // one was refused for its member or generation
	AssignmentDue     Situation = "assignment-due"     // the coordinator has stored a group's new epoch, and not yet its assignment
	Revoking          Situation = "revoking"           // a member has been asked for partitions
	PartitionMoved    Situation = "partition-moved"    // a member has resumed from another's commit
	MemberEvicted     Situation = "member-evicted"     // a member has learned that it lost its partitions
	ZombieMember      Situation = "zombie-member"      // one that is fenced still believes in a partition that another has
	TwinFenced        Situation = "twin-fenced"        // a process has ended, as another has its instance id
	GroupUpgraded     Situation = "group-upgraded"     // a group with members has turned to the consumer protocol
	GroupDowngraded   Situation = "group-downgraded"   // or back
	CoordinatorBehind Situation = "coordinator-behind" // a new one's high watermark is below the end of its log
	CoordinatorMoved  Situation = "coordinator-moved"  // a member has been answered by another
)

func groupSituations() []Situation {
	return []Situation{
		OffsetCommitted, CommitUnsure, CommitFenced, AssignmentDue, Revoking, PartitionMoved, MemberEvicted, ZombieMember, TwinFenced,
		GroupUpgraded, GroupDowngraded, CoordinatorBehind, CoordinatorMoved,
	}
}

// A Member reads the topics that do not churn, in a group. It acts by committing.
type Member struct {
	Client
	Group, Instance string
	Protocol        string
	Assignor        string
	Pattern         bool // it subscribes by one
	// Session and Heartbeat are the broker's to say in the consumer protocol.
	Session, Heartbeat, Rebalance time.Duration
	Linger                        time.Duration // the longest that it works on after a revocation
	// Transactional says that it reads with read_committed, and commits in transactions that also write.
	Transactional bool
	Transacting
}

// The values of protocol, in the order of [client.GroupProtocol].
const (
	eager       = "eager"
	cooperative = "cooperative"
	incremental = "consumer"
)

// GroupProtocol is the client's word for its protocol.
func (m *Member) GroupProtocol() client.GroupProtocol {
	return client.GroupProtocol(slices.Index([]string{eager, cooperative, incremental}, m.Protocol))
}

func defaultMember() Member {
	return Member{Client: defaultClient(), Protocol: eager, Session: 1500 * ms, Heartbeat: 300 * ms, Rebalance: 1500 * ms, Transacting: defaultTransacting()}
}

func (m *Member) fields() []field {
	return append(append(m.Client.fields(), m.Transacting.fields()...), choice("transactional", &m.Transactional, false, true),
		choice("protocol", &m.Protocol, eager, cooperative, incremental), word("instance", &m.Instance),
		choice("assignor", &m.Assignor, "", "uniform", "range"), choice("pattern", &m.Pattern, false, true),
		duration("session", &m.Session, ms, time.Minute), duration("heartbeat", &m.Heartbeat, ms, time.Minute),
		duration("rebalance", &m.Rebalance, ms, time.Minute), duration("linger", &m.Linger, 0, time.Minute))
}

func groupAPIs() []api {
	return []api{
		{kmsg.FindCoordinator, 0}, {kmsg.JoinGroup, 0}, {kmsg.SyncGroup, 0}, {kmsg.Heartbeat, 0}, {kmsg.LeaveGroup, 0},
		{kmsg.OffsetCommit, 1}, {kmsg.OffsetFetch, 1}, {kmsg.ConsumerGroupHeartbeat, 0},
	}
}

// needs returns the oldest versions that can say what the member has to.
func (m *Member) needs() map[kmsg.Key]int16 {
	oldest := map[kmsg.Key]int16{}
	switch {
	case m.Protocol == incremental && m.Pattern:
		oldest = map[kmsg.Key]int16{kmsg.Metadata: 10, kmsg.OffsetCommit: 9, kmsg.ConsumerGroupHeartbeat: 1}
	case m.Protocol == incremental:
		oldest = map[kmsg.Key]int16{kmsg.Metadata: 10, kmsg.OffsetCommit: 9}
	case m.Instance != "":
		oldest = map[kmsg.Key]int16{kmsg.JoinGroup: 5, kmsg.SyncGroup: 3, kmsg.Heartbeat: 3, kmsg.OffsetCommit: 7}
	}
	if m.Transactional {
		oldest[kmsg.FindCoordinator], oldest[kmsg.OffsetFetch] = 1, 7
	}
	return oldest
}

func (p *Plan) parseMember(words []string) error {
	if len(words) == 0 || strings.Contains(words[0], "=") || len(p.Members) == maxProcesses {
		return fmt.Errorf("a member needs the name of its group, and there are at most %d", maxProcesses)
	}
	m := defaultMember()
	m.Group = words[0]
	if err := assignAll(m.fields(), words[1:]); err != nil {
		return err
	}
	for _, api := range apis() {
		if capped, ok := m.Versions[api.key]; ok && capped < m.needs()[api.key] {
			return fmt.Errorf("this member needs %s=%d or later", api.key.Name(), m.needs()[api.key])
		}
	}
	switch {
	case slices.ContainsFunc(p.Writers, func(w Writer) bool { return w.Group == m.Group }):
		return fmt.Errorf("a writer commits in the group %s, and would spoil a member's offsets", m.Group)
	case !m.Transactional && m.Transacting != defaultTransacting():
		return errors.New("expiry, aborts, stalls, late and holds need transactional=true")
	case slices.ContainsFunc(p.Members, func(other Member) bool { return other.Group == m.Group && other.Transactional != m.Transactional }):
		return errors.New("all members of a group are transactional, or none")
	case m.Protocol != incremental && (m.Pattern || m.Assignor != ""):
		return errors.New("pattern and assignor need protocol=consumer")
	case m.Protocol != incremental && slices.ContainsFunc(p.Members, func(other Member) bool {
		return other.Group == m.Group && other.Protocol != incremental && other.Protocol != m.Protocol
	}):
		return errors.New("eager and cooperative members have no assignor in common")
	}
	p.Members = append(p.Members, m)
	return nil
}

func (m Member) String() string {
	return "member " + m.Group + differences("=", m.fields(), new(defaultMember()).fields())
}

// Groups lists those that have members.
func (p *Plan) Groups() (groups []string) {
	for _, m := range p.Members {
		if !slices.Contains(groups, m.Group) {
			groups = append(groups, m.Group)
		}
	}
	return groups
}

func (p *Plan) checkGroupStep(s *Step) error {
	if group := cmp.Or(s.Target.Group, s.Peer.Group); group != "" && len(p.Streamers) == 0 && !slices.Contains(p.Groups(), group) && !p.HasWriter(group) {
		return fmt.Errorf("there is no member of %s, and no such writer, above this line", group)
	}
	return nil
}
