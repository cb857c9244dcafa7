package oracle

import (
	"errors"
	"path"
	"slices"
	"strings"

	"odradek/node/env"
	"odradek/node/view"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/zookeeper"
)

// The paths below the chroot.
const (
	presencesPath     = "/brokers/ids"
	topicsPath        = "/brokers/topics"
	clusterIDPath     = "/cluster/id"
	controllerPath    = "/controller"
	epochPath         = "/controller_epoch"
	registrationsPath = "/odradek/brokers"
	gravesPath        = "/odradek/deleted"
	lastWritePath     = "/odradek/last_write"
)

// A store is what has been committed in ZooKeeper. There the tree is the newest
// metadata, before any node knows, so each prefix of a split decision is judged.
type store struct {
	ensemble *zookeeper.Ensemble
	tree     tree
	states   []view.Cluster // after each write
	reached  int            // the state that the newest position stands for

	winners   []int64 // the session of each controller epoch, from 1
	everLed   bool
	lastWrite signature
	presences map[int64]presence // all there ever were, by the zxid of their creation

	outageSince env.Time // Never while the ensemble has a leader
	outageNoted bool
	unmoved     int // looks at a controller that neglects its duty
}

// A signature names a controller's multi.
type signature struct {
	Epoch  int32 `json:"controller_epoch"`
	Number int64 `json:"number"`
}

// WatchZooKeeper is for a cluster that keeps its metadata there.
func (o *Oracle) WatchZooKeeper(e *zookeeper.Ensemble) {
	o.store = &store{
		ensemble: e, states: []view.Cluster{{}}, presences: map[int64]presence{}, outageSince: env.Never,
		tree: tree{registrations: map[int32]registration{}, topics: map[string]*storedTopic{}, buried: map[topicID]bool{}, access: map[string][]view.Entry{}},
	}
	e.OnCommit = o.committed
	o.patrol()
}

func (o *Oracle) znode(name string) *env.Znode {
	return o.store.ensemble.Tree.Get(o.plan.ZooKeeper.Chroot + name)
}

// ControllerZnode is the path of /controller.
func (o *Oracle) ControllerZnode() string { return o.plan.ZooKeeper.Chroot + controllerPath }

func (o *Oracle) committed(c *zookeeper.Commit) {
	s := o.store
	writer := int32(1 + slices.IndexFunc(o.nodes, func(n *Node) bool { return n.host == c.Host }))
	if c.Expired {
		o.Note(plan.SessionExpired, writer)
	}
	if c.Err != nil {
		o.noteRefusal(c, writer)
	}
	founding, states := s.tree.clusterID == "", len(s.states)
	for _, change := range c.Changes {
		name, inside := strings.CutPrefix(change.Path, o.plan.ZooKeeper.Chroot)
		switch {
		case founding:
		case !inside:
			o.world.Fail("bad-znode", "node %d has changed %s, outside its chroot", writer, change.Path)
		default:
			o.checkWrite(c, writer, name, change.After)
		}
		if matters, err := s.tree.put(name, change.After); err != nil {
			o.world.Fail("bad-znode", "node %d has written %s, which cannot be read: %v", writer, name, err)
		} else if matters {
			s.states = append(s.states, s.tree.image())
		}
	}
	if len(s.states) > states {
		o.adoptTree(writer)
	}
}

func (o *Oracle) adoptTree(writer int32) {
	s := o.store
	image := s.states[len(s.states)-1]
	image.Position = o.newest.Position
	o.adopt(image)
	// A replica may have been opened for a partition that was never born.
	for _, p := range o.partitions {
		p.deleted = p.deleted || s.tree.buried[p.id.TopicID]
	}
	o.noteUnfinished(writer, plan.HalfCreated, plan.HalfDeleted)
}

func (o *Oracle) noteUnfinished(node int32, creation, deletion plan.Situation) {
	halfCreated, halfDeleted := o.store.tree.unfinished()
	if halfCreated != "" {
		o.Note(creation, node)
	}
	if halfDeleted != "" {
		o.Note(deletion, node)
	}
}

func (o *Oracle) noteRefusal(c *zookeeper.Commit, writer int32) {
	switch culprit := c.Writes[c.Culprit]; {
	case culprit.Path == o.ControllerZnode() && errors.Is(c.Err, env.ErrZnodeExists):
		o.Note(plan.BidLost, writer)
	case culprit.Op == env.CheckZnode:
		o.Note(plan.ZombieRefused, writer)
	case strings.HasSuffix(culprit.Path, lastWritePath):
		o.Note(plan.RepeatRefused, writer)
	}
}

// checkWrite lets only the winner of the newest epoch change the metadata. The tree does not show the write yet.
func (o *Oracle) checkWrite(c *zookeeper.Commit, writer int32, name string, z *env.Znode) {
	s := o.store
	epoch := int32(len(s.winners))
	switch {
	case path.Dir(name) == presencesPath:
		o.sawPresence(z)
	case name == controllerPath:
		if z != nil {
			s.winners = append(s.winners, c.Session)
			o.noteUnfinished(writer, plan.CreationInherited, plan.DeletionInherited)
		} else if !c.Ends && writer > 0 {
			o.world.Fail("needless-election", "node %d has given up %s, though nothing in the tree is damaged", writer, name)
		}
		if stored, _ := parse[int](o.znode(epochPath)); stored != len(s.winners) {
			o.world.Fail("two-controllers", "%s is %d after %d elections", epochPath, stored, len(s.winners))
		}
	case name == epochPath:
		if !slices.ContainsFunc(c.Changes, func(other zookeeper.Change) bool { return other.Path == o.ControllerZnode() }) {
			o.world.Fail("two-controllers", "node %d has set %s without winning %s", writer, epochPath, controllerPath)
		}
	case epoch == 0 || s.winners[epoch-1] != c.Session:
		o.world.Fail("zombie-write", "node %d has changed %s, but controller epoch %d is not its session's", writer, name, epoch)
	case z == nil:
	case name == lastWritePath:
		o.checkSignature(writer, z)
	case path.Dir(name) == registrationsPath:
		o.checkRegistration(path.Base(name), z)
	}
}

func (o *Oracle) checkSignature(writer int32, z *env.Znode) {
	s := o.store
	was := s.lastWrite
	switch s.lastWrite, _ = parse[signature](z); {
	case int(s.lastWrite.Epoch) != len(s.winners):
		o.world.Fail("zombie-write", "a write of node %d's controller epoch %d has landed in epoch %d", writer, s.lastWrite.Epoch, len(s.winners))
	case s.lastWrite.Epoch == was.Epoch && s.lastWrite.Number <= was.Number:
		o.world.Fail("repeated-write", "node %d's multi %d has landed after its multi %d", writer, s.lastWrite.Number, was.Number)
	}
}

// findInTree requires an image to be a state that the tree has had, and a newer one no earlier a state.
func (n *Node) findInTree(image view.Cluster) {
	s := n.store
	newest, from := image.Position > n.newest.Position, 0
	if newest {
		from = s.reached
	}
	image.Partitions = slices.DeleteFunc(slices.Clone(image.Partitions), func(p view.Partition) bool { return p.Epoch == 0 })
	at := slices.IndexFunc(s.states[from:], func(state view.Cluster) bool { return sameCluster(&state, &image) })
	if at < 0 {
		n.world.Fail("unwritten-metadata", "node %d has %+v, but the tree has never had that, and now has %+v", n.id, image, n.newest)
	} else if newest {
		s.reached, n.newest.Position = from+at, image.Position
	}
}

// treeIsShown reports whether the newest position stands for all that the tree has.
func (o *Oracle) treeIsShown() bool {
	return o.store == nil || sameCluster(&o.store.states[o.store.reached], &o.newest)
}
