package control

import (
	"errors"
	"time"

	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
)

const (
	// quietTrouble is how long the controller may be missing before the log says so.
	quietTrouble = 3 * time.Second
	// warningInterval limits the warnings about it.
	warningInterval = 10 * time.Second
	// spareProducerIDs is how many are left when the broker asks for more.
	spareProducerIDs = 100
)

// An outgoing is a call that is repeated until it has its reply.
type outgoing struct {
	call.Request
	forward *forward // if it is one
}

// call keeps both lines to the controller busy.
func (m *Machine) call(now env.Time) error {
	c, cluster := m.caller, &m.settings.Cluster
	if c.trouble != nil && now.Sub(c.troubledSince) >= quietTrouble {
		m.warn("no active controller is reachable", "last_attempt", c.trouble)
	}
	if c.free(&c.pulls) {
		pull := &call.Request{Pull: &call.Pull{After: m.image.Position, WaitMs: cluster.HeartbeatInterval.Milliseconds()}}
		if err := c.send(&c.pulls, m.signed(pull), cluster.HeartbeatInterval+cluster.RequestTimeout); err != nil {
			return err
		}
	}
	if !c.free(&c.calls) {
		return nil
	}
	if m.calling == nil || m.calling.forward != nil && m.calling.forward.answered {
		m.calling = m.nextCall()
	}
	if m.calling == nil {
		return nil
	}
	// A commit may take long, and the pulls tell whether the controller is alive.
	err := c.send(&c.calls, m.signed(&m.calling.Request), cluster.SessionTimeout+cluster.RequestTimeout)
	if f := m.calling.Forward; f != nil {
		f.Repeated = true
	}
	return err
}

// trustworthy reports whether the logs are recovered, and the controller knows of all that is wrong with them.
func (m *Machine) trustworthy() bool {
	return m.loaded && !m.report.Disqualifies() && (m.calling == nil || !m.calling.Report.Disqualifies())
}

func (m *Machine) signed(req *call.Request) *call.Request {
	req.Cluster, req.Broker, req.Epoch, req.Ready = m.layout.ClusterID, m.id, m.epoch, m.trustworthy()
	req.Incarnation, req.Seen = m.incarnation, m.image.Position
	return req
}

// nextCall returns the most urgent thing to ask of the controller, or nil.
func (m *Machine) nextCall() *outgoing {
	o := &outgoing{}
	switch registered := m.epoch != kafka.NoBrokerEpoch; {
	case m.phase == registering && !registered && m.until == env.Never:
		o.Register = m.registration()
	case m.phase == handingOver && m.awaited == 0:
		o.Stop = true
	case m.report != nil:
		o.Report, m.report = m.report, nil
	case registered && m.producerIDs.End-m.producerIDs.Next < spareProducerIDs:
		o.ProducerIDs = true
	default:
		if o.forward = m.nextForward(); o.forward == nil {
			return nil
		}
		o.Forward = o.forward.encoded
	}
	return o
}

// tell adds to the next report, so that all that happens during one call shares the next.
func (m *Machine) tell(report *call.Report) {
	if m.report == nil {
		m.report = report
	} else {
		m.report.Add(report)
	}
}

func (m *Machine) answered(on *line, reply *call.Reply) error {
	switch {
	case on == nil:
		return nil
	case reply.Fatal:
		return errors.New(reply.Message)
	case on == &m.caller.pulls:
		return m.pulled(reply)
	}
	o := m.calling
	m.calling = nil
	switch {
	case o.Register != nil:
		m.registered(reply)
	case o.Report.Disqualifies():
		m.tell(&call.Report{}) // to say that it is ready now
	case o.Stop:
		m.awaited = reply.Position
	case o.ProducerIDs:
		m.producerIDs = reply.ProducerIDs
	case o.forward != nil:
		o.forward.reply = reply
	}
	return nil
}

func (m *Machine) warn(message string, args ...any) {
	if now := m.env.Clock.Now(); now >= m.nextWarning {
		m.nextWarning = now.Add(warningInterval)
		m.env.Log.Warn(message, args...)
	}
}
