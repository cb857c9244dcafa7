package contract

import (
	"bytes"
	"fmt"
	"strconv"
	"testing"

	"odradek/node/env"
)

func listen(e *env.Env) (env.Listener, string) {
	l := must(e.Network.Listen("127.0.0.1:0"))
	return l, "127.0.0.1:" + strconv.Itoa(l.Port())
}

// drain reads until there is nothing more, as a machine must to be woken again.
func drain(c env.Conn, into *bytes.Buffer) error {
	for p := make([]byte, 32<<10); ; {
		n, err := c.Read(p)
		if into.Write(p[:n]); n == 0 {
			return err
		}
	}
}

// untilTheEnd is a first machine that dials what serve serves, tells how the stream ended and halts.
func untilTheEnd(serve func(*story, *env.Env, env.Conn) env.Machine, describe func([]byte) string) func(*story, *env.Env) env.Machine {
	return func(s *story, e *env.Env) env.Machine {
		var got bytes.Buffer
		return &script{
			start: func() {
				l, address := listen(e)
				l.Accept(func(e *env.Env, c env.Conn) env.Machine { return serve(s, e, c) })
				e.Network.Dial(address)
			},
			on: func(event *env.Event) {
				if err := drain(event.Conn, &got); err != nil {
					s.outcome(describe(got.Bytes()), err)
					e.Process.Halt(nil)
				}
			},
		}
	}
}

func asText(got []byte) string { return string(got) }

func TestSpansArriveInOrderAndThenTheEnd(t *testing.T) {
	// Large enough to leave by sendfile.
	large := bytes.Repeat([]byte("0123456789"), 4000)
	want := "head" + string(large[1:]) + "middle" + "234" + "tail"
	onEveryNetwork(t, untilTheEnd(func(s *story, e *env.Env, c env.Conn) env.Machine {
		return &script{start: func() {
			f, head := s.create(e, "/a", string(large)), []byte("head")
			c.Send(
				env.Span{Bytes: head, Range: env.Range{Pin: must(f.Pin()), Position: 1, Size: f.Size() - 1}},
				env.Span{},
				env.Span{Bytes: []byte("middle"), Range: env.Range{Pin: must(f.Pin()), Position: 2, Size: 3}},
			)
			clear(head)
			check(f.Close())
			check(e.Disk.Remove(s.dir + "/a"))
			c.Send(env.Span{Bytes: []byte("tail")})
			c.Close()
			c.Close()
		}}
	}, func(got []byte) string { return fmt.Sprint("whole ", string(got) == want) }), "whole true: EOF")
}

func TestAnExitClosesBehindWhatWasSent(t *testing.T) {
	onEveryNetwork(t, untilTheEnd(func(_ *story, e *env.Env, c env.Conn) env.Machine {
		return &script{start: e.Process.Exit, flush: func() { c.Send(env.Span{Bytes: []byte("bye")}) }}
	}, asText), "bye: EOF")
}

func TestASpoiledRangeResetsTheStream(t *testing.T) {
	onEveryNetwork(t, untilTheEnd(func(s *story, e *env.Env, c env.Conn) env.Machine {
		return &script{start: func() {
			f := s.create(e, "/a", "old")
			r := env.Range{Pin: must(f.Pin()), Size: 3}
			check(f.Truncate(0))
			check(f.WriteAt(0, []byte("new")))
			c.Send(env.Span{Range: r})
		}}
	}, asText), ": connection reset")
}

func TestAnAddressIsHeldUntilItsListenerCloses(t *testing.T) {
	onEveryNetwork(t, func(s *story, e *env.Env) env.Machine {
		return &script{
			start: func() {
				l, address := listen(e)
				_, err := e.Network.Listen(address)
				s.outcome("listen again", err)
				l.Close()
				must(e.Network.Listen(address)).Close()
				e.Network.Dial(address).Send(env.Span{Bytes: []byte("dropped")})
			},
			on: func(event *env.Event) {
				if err := drain(event.Conn, new(bytes.Buffer)); err != nil {
					s.outcome("dial", err)
					e.Process.Halt(nil)
				}
			},
		}
	}, "listen again: address already in use", "dial: connection refused")
}

func TestAConnectionWaitsInTheBacklogWithWhatWasSent(t *testing.T) {
	onEveryNetwork(t, func(s *story, e *env.Env) env.Machine {
		var l env.Listener
		m := &script{}
		m.start = func() {
			var address string
			l, address = listen(e)
			c := e.Network.Dial(address)
			c.Send(env.Span{Bytes: []byte("early")})
			c.Close()
			m.deadline = e.Clock.Now().Add(10 * tick)
		}
		m.on = func(*env.Event) {
			m.deadline = 0
			l.Accept(func(e *env.Env, c env.Conn) env.Machine {
				var got bytes.Buffer
				return &script{on: func(*env.Event) {
					if err := drain(c, &got); err != nil {
						s.outcome(got.String(), err)
						e.Process.Halt(nil)
					}
				}}
			})
		}
		return m
	}, "early: EOF")
}

// The reader ignores its Readable events until the writer has been stalled, and
// gets no other before it reads.
func TestAReaderPushesBackAndResumesByReading(t *testing.T) {
	onEveryNetwork(t, func(s *story, e *env.Env) env.Machine {
		var got bytes.Buffer
		var conn env.Conn
		total, reader := -1, e.Mail.Self()
		return &script{
			start: func() {
				l, address := listen(e)
				l.Accept(func(e *env.Env, c env.Conn) env.Machine { return flood(s, e, c, reader) })
				conn = e.Network.Dial(address)
			},
			on: func(event *env.Event) {
				if event.Kind == env.Mailed {
					total = event.Message.(note).number
				}
				if total < 0 {
					return
				}
				if err := drain(conn, &got); err != nil {
					s.outcome(fmt.Sprint("all ", got.Len() == total), err)
					e.Process.Halt(nil)
				}
			},
		}
	}, "drained, with 0 unsent", "all true: EOF")
}

// flood sends until the transport has taken nothing for a while, tells the
// reader how much that was, and closes once it has drained.
func flood(s *story, e *env.Env, c env.Conn, reader env.Address) env.Machine {
	total, stalled := 0, false
	m := &script{}
	m.start = func() {
		for c.Unsent() == 0 {
			c.Send(env.Span{Bytes: make([]byte, 4096)})
			total += 4096
		}
		m.deadline = e.Clock.Now().Add(10 * tick)
	}
	m.on = func(event *env.Event) {
		switch {
		case !stalled && c.Unsent() == 0:
			m.start()
		case event.Kind == env.Timer:
			m.deadline, stalled = 0, true
			e.Mail.Send(reader, note{number: total})
		case event.Kind == env.Drained && stalled:
			s.tell("drained, with %d unsent", c.Unsent())
			c.Close()
		}
	}
	return m
}
