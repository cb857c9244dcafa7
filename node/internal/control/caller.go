package control

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
)

// The pauses between attempts to find the active controller.
const (
	firstPause = 5 * time.Millisecond
	maxPause   = 200 * time.Millisecond
)

// A caller finds the active controller, and keeps two lines to it, so that a call
// never waits behind a pull. When either fails, both move on to another voter, and
// what was on them has to be sent again. With ZooKeeper the only voter is the
// node's own, which names the controller.
type caller struct {
	env      *env.Env
	settings *config.Server
	dialer   *peer.Dialer
	local    env.Address // the node's own voter, or nil

	voters []call.Voter // in the order in which they are tried; its own has no address
	// sheltered keeps a new node to its own voter, and to where that sends it. Any
	// other might have a cluster of its own, which the node would then join for good.
	sheltered bool
	next      int
	target    call.Voter
	refused   []string // the addresses that did at the last attempt

	pulls, calls line
	resumeAt     env.Time // Never unless it is pausing
	pause        time.Duration
	// trouble is the last failure, and troubledSince the first since an answer.
	trouble       error
	troubledSince env.Time
}

// A line carries one request at a time: over a link, or to the local voter by a letter.
type line struct {
	link     *peer.Link
	letter   *peer.Letter
	busy     bool
	patience time.Duration
	deadline env.Time
}

func newCaller(e *env.Env, settings *config.Server, pass peer.Pass, local env.Address, isNew bool) *caller {
	c := &caller{env: e, settings: settings, dialer: pass.Dialer(e), local: local, sheltered: isNew && local != nil, resumeAt: env.Never}
	if local != nil {
		c.voters = append(c.voters, call.Voter{Node: kafka.BrokerID(settings.NodeID)})
	}
	for _, v := range settings.Voters {
		if local == nil || len(settings.Voters) > 1 && v.ID != settings.NodeID {
			c.voters = append(c.voters, call.Voter{Node: kafka.BrokerID(v.ID), Address: v.Address})
		}
	}
	c.target = c.voters[0]
	return c
}

func (c *caller) free(l *line) bool { return !l.busy && c.resumeAt == env.Never }

// send takes a line that is free. The reply may take as long as patience.
func (c *caller) send(l *line, req *call.Request, patience time.Duration) error {
	body, err := json.Marshal(req)
	if err != nil {
		return err
	}
	l.busy, l.patience, l.deadline = true, patience, env.Never
	if c.target.Address == "" {
		l.letter = &peer.Letter{From: c.env.Mail.Self(), Key: peer.Controller, Body: body}
		c.env.Mail.Send(c.local, l.letter)
		return nil
	}
	if l.link == nil {
		l.link = c.dialer.Dial(c.target.Address)
	}
	l.deadline = c.env.Clock.Now().Add(patience)
	l.link.Send(peer.Controller, body)
	return nil
}

// read and letter return a line that has its reply, or nil.
func (c *caller) read(conn env.Conn) (*line, *call.Reply) {
	for _, l := range []*line{&c.pulls, &c.calls} {
		if !l.link.Owns(conn) {
			continue
		}
		body, err := l.link.Receive()
		switch {
		case body == nil && err == nil:
			l.deadline = c.env.Clock.Now().Add(l.patience) // a large snapshot takes its time
		case !l.busy:
			l.close()
		case errors.Is(err, io.EOF):
			c.moveOn(nil, errors.New("it has closed the connection, and its log says why: it may be a listener for clients, or want TLS, SASL or a super user"))
		case err != nil:
			c.moveOn(nil, err)
		default:
			answered, reply := c.take(l, body)
			c.read(conn) // or no Readable would follow
			return answered, reply
		}
	}
	return nil, nil
}

func (c *caller) letter(letter *peer.Letter) (*line, *call.Reply) {
	for _, l := range []*line{&c.pulls, &c.calls} {
		if l.letter == letter {
			return c.take(l, letter.Reply)
		}
	}
	return nil, nil
}

func (c *caller) take(l *line, body []byte) (*line, *call.Reply) {
	reply := &call.Reply{}
	if err := json.Unmarshal(body, reply); err != nil {
		c.moveOn(nil, errors.New("it does not answer as an Odradek controller does"))
		return nil, nil
	}
	if reply.Code == kafka.NotController {
		c.moveOn(reply.Leader, errors.New(reply.Message))
		return nil, nil
	}
	l.busy, l.letter = false, nil
	c.pause, c.trouble, c.refused, c.sheltered = 0, nil, nil, false
	if c.local == nil { // a node's own voter tells it who leads
		c.learn(reply.Voters)
	}
	return l, reply
}

// learn adds the voters that the node's own list lacks.
func (c *caller) learn(voters []call.Voter) {
	for _, v := range voters {
		if !slices.ContainsFunc(c.voters, func(known call.Voter) bool { return known.Address == v.Address }) {
			c.voters = append(c.voters, v)
		}
	}
}

// moveOn turns to the voter that was hinted at, or else to the next.
func (c *caller) moveOn(hint *call.Voter, why error) {
	c.noteFailure(why)
	c.hangUp()
	if c.target = c.nextVoter(); hint != nil && hint.Address != "" {
		if c.target = *hint; !c.settings.ZooKeeper.Used() && hint.Node != kafka.BrokerID(c.settings.NodeID) {
			c.learn([]call.Voter{*hint}) // it may have become one since this node started
		}
	}
	c.resumeAt, c.pause = c.env.Clock.Now().Add(c.pause), min(max(2*c.pause, firstPause), maxPause)
}

func (c *caller) noteFailure(why error) {
	address := c.target.Address
	if c.trouble == nil {
		c.troubledSince = c.env.Clock.Now()
	}
	c.trouble = fmt.Errorf("%s: %w", cmp.Or(address, "this node"), why)
	c.refused = slices.DeleteFunc(c.refused, func(a string) bool { return a == address })
	if errors.Is(why, env.ErrRefused) {
		c.refused = append(c.refused, address)
	}
}

func (c *caller) nextVoter() call.Voter {
	if !c.sheltered {
		if c.next = (c.next + 1) % len(c.voters); c.voters[c.next].Address == c.target.Address {
			c.next = (c.next + 1) % len(c.voters)
		}
	}
	return c.voters[c.next]
}

// startOver leaves a controller that ZooKeeper has replaced, though it may still answer.
func (c *caller) startOver() {
	if c.pause = 0; c.target.Address != "" {
		c.moveOn(nil, errors.New("it is no longer the controller"))
	}
}

func (c *caller) hangUp() {
	c.pulls.close()
	c.calls.close()
}

func (l *line) close() {
	l.link.Close()
	*l = line{}
}

func (l *line) due() env.Time {
	if l.busy {
		return l.deadline
	}
	return env.Never
}

func (c *caller) deadline() env.Time { return min(c.pulls.due(), c.calls.due(), c.resumeAt) }

func (c *caller) expire(now env.Time) {
	if now >= min(c.pulls.due(), c.calls.due()) {
		c.moveOn(nil, errors.New("it does not answer"))
	}
	if now >= c.resumeAt {
		c.resumeAt = env.Never
	}
}

// quorumIsDown reports whether most voters are known not to run.
func (c *caller) quorumIsDown() bool {
	return !c.settings.ZooKeeper.Used() && len(c.refused) > max(len(c.voters), len(c.settings.Voters))/2
}
