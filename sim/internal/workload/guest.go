package workload

import (
	"strconv"
	"time"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// A guest is a client whose acts are a user's. The history knows nothing of them.
type guest struct {
	*agent
	do          func(*client.Client)
	once, acted bool
}

// StartGuest starts a client that acts about every so often, or once if that is not above zero.
func (l *Workload) StartGuest(number int, options client.Options, every time.Duration, act func(*client.Client)) {
	g := &guest{do: act, once: every <= 0}
	if g.once {
		every = time.Hour
	}
	options.Bootstrap = nil
	settings := plan.Client{Every: every, Timeout: options.RequestTimeout, Backoff: options.RetryBackoff, Versions: options.MaxVersions}
	g.agent = l.newAgent("app"+strconv.Itoa(number), settings, options, g)
}

func (g *guest) act() {
	if !g.acted || !g.once && !g.winding {
		g.acted = true
		g.do(g.client)
	}
}

func (*guest) waiting() string { return "" }

// Stricken describes the clients that a fault has killed or paused.
func (l *Workload) Stricken() (faults []string) {
	for _, host := range l.hosts {
		switch {
		case l.stopped:
		case !host.Running():
			faults = append(faults, host.Name+" is down")
		case host.Paused(0):
			faults = append(faults, host.Name+" is paused")
		}
	}
	return faults
}
