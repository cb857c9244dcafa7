package zookeeper

import (
	"errors"
	"slices"
	"testing"
	"time"

	"odradek/checker"
	"odradek/netsim"
	"odradek/node/env"
	"odradek/sim/internal/world"
)

// scenarios/contract holds the model to the real server. These tests are of the faults that it cannot cause there.

const timeout = time.Second

// A visitor is a process with one session, which does as the test says.
type visitor struct {
	world   *world.World
	host    *world.Host
	session env.Session
	todo    func()
	state   env.SessionState
	replies []*env.ZooKeeperReply
}

func (*visitor) Flush()             {}
func (*visitor) Deadline() env.Time { return env.Never }

func (v *visitor) Step(event *env.Event) {
	switch mail := event.Message.(type) {
	case *env.SessionChange:
		v.state = mail.State
	case *env.ZooKeeperReply:
		v.replies = append(v.replies, mail)
	}
	if todo := v.todo; todo != nil {
		v.todo = nil
		todo()
	}
}

// ask makes a request in a step of the machine, and waits for the reply.
func (v *visitor) ask(t *testing.T, request func()) *env.ZooKeeperReply {
	t.Helper()
	v.todo, v.replies = request, nil
	v.host.Stop() // any event would do
	if !v.world.Run(timeout, func() bool { return len(v.replies) > 0 }) {
		t.Fatalf("no reply: %v", v.world.Failure())
	}
	return v.replies[0]
}

func (v *visitor) create(t *testing.T, op env.ZnodeOp, name string) error {
	t.Helper()
	return v.ask(t, func() { v.session.Write(0, env.ZnodeWrite{Op: op, Path: name}) }).Err
}

func (v *visitor) wait(d time.Duration) { v.world.Run(d, func() bool { return false }) }

// visit connects to some of three servers, and creates the ephemeral znode /here.
func visit(t *testing.T, seed uint64, servers int) (*Ensemble, *visitor) {
	t.Helper()
	w := world.New(seed, netsim.Options{Delay: time.Millisecond, BufferBytes: 1}, nil)
	e := New(w, seed, Options{Servers: 3, Tick: timeout / 10, Lag: 5 * time.Millisecond})
	v := &visitor{world: w, host: w.AddHost("visitor", world.Hardware{})}
	v.host.Start(func(world *env.Env) env.Machine {
		v.todo = func() { v.session = world.ZooKeeper.Open(Addresses(servers), timeout) }
		return v
	}, world.Hooks{})
	if v.wait(timeout); v.create(t, env.CreateEphemeral, "/here") != nil {
		t.Fatal("cannot create an ephemeral znode")
	}
	return e, v
}

func TestASessionOutlivesAShortPauseAndNotALongOne(t *testing.T) {
	for pause, lives := range map[time.Duration]bool{timeout / 2: true, timeout * 5 / 4: false} {
		e, v := visit(t, 1, 3)
		v.host.Pause(pause)
		if v.wait(5 * timeout); (e.Tree.Get("/here") != nil) != lives || (v.state == env.SessionConnected) != lives {
			t.Errorf("after a pause of %v the state is %v and the znode %v", pause, v.state, e.Tree.Get("/here"))
		}
	}
}

func TestNoSessionExpiresWithoutAMajorityAndANewLeaderRestartsTheTimers(t *testing.T) {
	e, v := visit(t, 1, 3)
	e.Crash(1)
	e.Crash(2)
	v.host.Kill()
	v.wait(5 * timeout)
	e.Start(1)
	if v.wait(timeout * 3 / 4); e.Leader() == 0 || e.Tree.Get("/here") == nil {
		t.Fatalf("server %d leads, and the znode is %v", e.Leader(), e.Tree.Get("/here"))
	}
	if v.wait(timeout); e.Tree.Get("/here") != nil {
		t.Error("the dead process's session never expires")
	}
}

func TestAServerThatIsCutOffAnswersFromThePastAndThenHangsUp(t *testing.T) {
	e, v := visit(t, 1, 1)
	for seed := uint64(2); e.Leader() == 1; seed++ {
		e, v = visit(t, seed, 1)
	}
	v.world.Network().Raise(&netsim.Obstacle{From: []*netsim.Host{e.Host(2), e.Host(3)}, To: []*netsim.Host{e.Host(1)}, Blocks: true})
	if !e.Delete("/here") {
		t.Fatal("the majority cannot write")
	}
	v.wait(e.Tick)
	if reply := v.ask(t, func() { v.session.Read(0, env.ZnodeRead{Path: "/here"}) }); reply.Err != nil || !reply.Znodes[0].Exists {
		t.Errorf("the read gave %+v", reply)
	}
	if v.wait(timeout / 2); v.state != env.SessionDisconnected {
		t.Errorf("the state is %v", v.state)
	}
}

func TestAWriteThatLosesItsConnectionMeetsItsFate(t *testing.T) {
	for fate, want := range map[Fate][]bool{Landed: {true, true}, Lost: {false, false}, Late: {false, true}} {
		e, v := visit(t, 1, 3)
		e.Traps = []Trap{{Host: v.host, Fate: fate, Delay: timeout, Sprung: func() {}}}
		err := v.create(t, env.CreateZnode, "/a")
		landed := []bool{e.Tree.Get("/a") != nil}
		v.wait(2 * timeout)
		if landed = append(landed, e.Tree.Get("/a") != nil); !errors.Is(err, env.ErrConnectionLoss) || !slices.Equal(landed, want) {
			t.Errorf("%s: got %v, and the znode at once and later: %v", fate, err, landed)
		}
	}
}

func TestTheHistoryShowsAServerThatForgets(t *testing.T) {
	e, v := visit(t, 1, 3)
	if err := v.create(t, env.CreateZnode, "/here"); !errors.Is(err, env.ErrZnodeExists) || len(checker.Check(&checker.History{Multis: e.History()})) > 0 {
		t.Fatalf("an honest ensemble gave %v, or a bad history", err)
	}
	e.Tree.put("/here", nil)
	if err := v.create(t, env.CreateZnode, "/here"); err != nil || len(checker.Check(&checker.History{Multis: e.History()})) == 0 {
		t.Errorf("the znode was created twice, with %v, and the checker has not noticed", err)
	}
}
