package netsim_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/netsim"
	"odradek/node/env"
)

type action struct {
	at env.Time
	do func()
}

// timeline is the naive scheduler.
type timeline struct {
	now     env.Time
	actions []action
}

func (l *timeline) Now() env.Time { return l.now }

func (l *timeline) After(d time.Duration, do func()) {
	l.actions = append(l.actions, action{l.now.Add(d), do})
	slices.SortStableFunc(l.actions, func(a, b action) int { return int(a.at - b.at) })
}

func (l *timeline) run(d time.Duration) {
	end := l.now.Add(d)
	for len(l.actions) > 0 && l.actions[0].at <= end {
		next := l.actions[0]
		l.now, l.actions = next.at, l.actions[1:]
		next.do()
	}
	l.now = end
}

// An end is a host with one machine, which the test plays.
type end struct {
	network *netsim.Network
	host    *netsim.Host
	conn    env.Conn
	events  []env.Kind
}

func (*end) Running() bool            { return true }
func (e *end) Notify(event env.Event) { e.events = append(e.events, event.Kind) }

func (e *end) Serve(_ string, program env.Program) *netsim.Sockets {
	program(nil)
	return e.host.Attach(e)
}

func (e *end) takeEvents() []env.Kind {
	events := e.events
	e.events = nil
	return events
}

func (e *end) readAll() (got []byte, err error) {
	for p := make([]byte, 64); ; {
		n, err := e.conn.Read(p)
		if n == 0 {
			return got, err
		}
		got = append(got, p[:n]...)
	}
}

var calm = netsim.Options{Delay: time.Millisecond, BufferBytes: 8}

func connect(options netsim.Options, seed uint64) (line *timeline, client, server *end) {
	line = &timeline{}
	network := netsim.New(line, options)
	client = &end{network: network, host: network.AddHost("client", rand.NewPCG(seed, 1))}
	server = &end{host: network.AddHost("server", rand.NewPCG(seed, 2))}
	listener, _ := server.host.Attach(server).Listen(":1")
	listener.Accept(func(_ *env.Env, c env.Conn) env.Machine {
		server.conn = c
		return nil
	})
	client.conn = client.host.Attach(client).Dial("server:1")
	line.run(time.Second)
	return line, client, server
}

type pin struct {
	content  []byte
	spoiled  bool
	releases int
}

func (p *pin) Release() { p.releases++ }

func (p *pin) ReadAt(into []byte, position int64) (int, error) {
	if p.spoiled {
		return 0, env.ErrTruncated
	}
	return copy(into, p.content[position:]), nil
}

func (p *pin) span() env.Span {
	return env.Span{Range: env.Range{Pin: p, Size: int64(len(p.content))}}
}

func TestAReaderThatFollowsItsEventsGetsEveryByteInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := netsim.Options{
			Delay:        time.Millisecond,
			BufferBytes:  rapid.IntRange(1, 200).Draw(t, "buffer"),
			SplitPercent: rapid.IntRange(0, 99).Draw(t, "split"),
			ReadBytes:    rapid.IntRange(0, 3).Draw(t, "read"),
		}
		line, client, server := connect(options, rapid.Uint64().Draw(t, "seed"))
		var want, got []byte
		var pins []*pin
		var end error
		follow := func(*rapid.T) {
			line.run(300 * time.Microsecond)
			if len(server.takeEvents()) > 0 {
				var more []byte
				more, end = server.readAll()
				got = append(got, more...)
			}
		}
		content := rapid.SliceOfN(rapid.Byte(), 1, 40)
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				p := &pin{content: content.Draw(t, "range")}
				span := p.span()
				span.Bytes = content.Draw(t, "bytes")
				want, pins = slices.Concat(want, span.Bytes, p.content), append(pins, p)
				client.conn.Send(span)
				clear(span.Bytes)
			},
			"follow": follow,
			"": func(t *rapid.T) {
				if ahead := len(want) - int(client.conn.Unsent()) - len(got); ahead > options.BufferBytes {
					t.Fatalf("the writer is %d bytes ahead", ahead)
				}
			},
		})
		for client.conn.Unsent() > 0 {
			follow(t)
		}
		client.conn.Close()
		for len(line.actions) > 0 {
			follow(t)
		}
		if !bytes.Equal(want, got) || !errors.Is(end, io.EOF) {
			t.Fatalf("got %x and %v, want %x and EOF", got, end, want)
		}
		if slices.ContainsFunc(pins, func(p *pin) bool { return p.releases != 1 }) {
			t.Fatal("a pin was not released exactly once")
		}
	})
}

func TestReadableComesOnceUntilAReadFindsNothing(t *testing.T) {
	line, client, server := connect(calm, 1)
	arrive := func() []env.Kind {
		client.conn.Send(env.Span{Bytes: []byte("a")})
		line.run(time.Second)
		return server.takeEvents()
	}
	first, unread := arrive(), arrive()
	_, _ = server.conn.Read(make([]byte, 8))
	emptied := arrive()
	_, _ = server.readAll()
	got := [][]env.Kind{first, unread, emptied, arrive()}
	if diff := cmp.Diff([][]env.Kind{{env.Readable}, nil, nil, {env.Readable}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestDrainedComesOnlyAfterUnsentReportedABacklog(t *testing.T) {
	for _, asked := range []bool{false, true} {
		line, client, server := connect(calm, 1)
		client.conn.Send(env.Span{Bytes: make([]byte, 12)})
		var want []env.Kind
		if asked && client.conn.Unsent() == 4 {
			want = []env.Kind{env.Drained}
		}
		line.run(time.Second)
		_, _ = server.readAll()
		line.run(time.Second)
		if got := client.takeEvents(); !slices.Equal(want, got) || asked != (len(got) == 1) {
			t.Errorf("asked %v: got %v", asked, got)
		}
	}
}

func TestWhatAPeerLearnsOfAFault(t *testing.T) {
	ping := env.Span{Bytes: []byte("ping")}
	tests := []struct {
		name  string
		fault func(line *timeline, client, server *end)
		want  error
	}{
		{"a crash ends the stream", func(_ *timeline, _, server *end) { server.host.Crash() }, io.EOF},
		{"a crash with unread bytes resets it", func(line *timeline, client, server *end) {
			client.conn.Send(ping)
			line.run(time.Second)
			server.host.Crash()
		}, env.ErrReset},
		{"a reset reaches both ends", func(_ *timeline, _, server *end) { server.host.Reset(100) }, env.ErrReset},
		{"a host without power says nothing", func(_ *timeline, client, server *end) {
			server.host.PowerCut()
			client.conn.Send(ping)
		}, nil},
		{"an idle stream stays half open", func(_ *timeline, _, server *end) {
			server.host.PowerCut()
			server.host.PowerOn()
		}, nil},
		{"a host that is back resets what was sent to", func(line *timeline, client, server *end) {
			server.host.PowerCut()
			client.conn.Send(ping)
			line.run(time.Second)
			server.host.PowerOn()
		}, env.ErrReset},
		{"a dial after a crash is refused", func(_ *timeline, client, server *end) {
			server.host.Crash()
			client.conn = client.host.Attach(client).Dial("server:1")
		}, env.ErrRefused},
		{"a range that is spoiled while it waits resets the stream", func(line *timeline, client, server *end) {
			p := &pin{content: make([]byte, 12)}
			server.conn.Send(p.span())
			line.run(time.Second)
			p.spoiled = true
			_, _ = client.readAll()
		}, env.ErrReset},
		{"a closed end waits only so long for a reader", func(line *timeline, _, server *end) {
			server.conn.Send(env.Span{Bytes: make([]byte, 12)})
			server.conn.Close()
			line.run(time.Minute)
		}, env.ErrReset},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			line, client, server := connect(calm, 1)
			test.fault(line, client, server)
			line.run(time.Second)
			if _, got := client.readAll(); !errors.Is(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
			if woken := len(client.events) > 0; woken != (test.want != nil) {
				t.Errorf("events: %v", client.events)
			}
		})
	}
}

func TestAnObstacleHindersOneDirection(t *testing.T) {
	tests := []struct {
		name          string
		obstacle      netsim.Obstacle
		resetPercent  int
		during, after string
		err           error
	}{
		{"a black hole that heals", netsim.Obstacle{Blocks: true}, 0, "", "ping", nil},
		{"one that the stream does not outlast", netsim.Obstacle{Blocks: true}, 100, "", "", env.ErrReset},
		{"one for another port", netsim.Obstacle{Blocks: true, Port: 2}, 100, "ping", "", nil},
		{"a delay", netsim.Obstacle{Delay: 1500 * time.Millisecond}, 0, "", "ping", nil},
		{"a throttle", netsim.Obstacle{BytesPerSecond: 3}, 0, "", "ping", nil},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			line, client, server := connect(calm, 1)
			test.obstacle.From, test.obstacle.To = []*netsim.Host{client.host}, []*netsim.Host{server.host}
			client.network.Raise(&test.obstacle)
			client.conn.Send(env.Span{Bytes: []byte("ping")})
			server.conn.Send(env.Span{Bytes: []byte("pong")})
			line.run(time.Second)
			during, _ := server.readAll()
			back, _ := client.readAll()
			client.network.Lift(&test.obstacle, test.resetPercent)
			line.run(time.Second)
			after, err := server.readAll()
			if diff := cmp.Diff([]string{test.during, "pong", test.after}, []string{string(during), string(back), string(after)}); diff != "" || !errors.Is(err, test.err) {
				t.Error(err, diff)
			}
		})
	}
}

func TestARefusalWaitsBehindABlackHole(t *testing.T) {
	line, client, server := connect(calm, 1)
	hole := &netsim.Obstacle{From: []*netsim.Host{server.host}, To: []*netsim.Host{client.host}, Blocks: true}
	client.network.Raise(hole)
	client.conn = client.host.Attach(client).Dial("server:2")
	line.run(time.Minute)
	_, during := client.readAll()
	client.network.Lift(hole, 0)
	line.run(time.Second)
	if _, after := client.readAll(); during != nil || !errors.Is(after, env.ErrRefused) {
		t.Errorf("the dial gave %v, and then %v", during, after)
	}
}
