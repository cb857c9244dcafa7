package workload

import (
	"strconv"

	"odradek/node/client"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// A writer makes transactions over several partitions. When the faults have healed, it must be able to commit one.
type writer struct {
	mortal
	settings plan.Writer
	finished bool
}

func (l *Workload) startWriter(number int, settings plan.Writer) {
	w := &writer{settings: settings}
	options := client.Options{Compression: settings.Codec, DeliveryTimeout: settings.Delivery}
	w.mortal = mortal{agent: l.addAgent("writer"+strconv.Itoa(number), settings.Client, options, w), quits: settings.Quits, forget: func() {}}
	w.transact(settings.ID, plan.Writers.Subject(int32(number)), settings.Transacting)
	w.start()
	l.writers = append(l.writers, w)
}

func (w *writer) act() {
	switch t := w.transactor; {
	case t.idle() && w.wanted() && len(w.steady) > 0:
		t.begin(w.write)
	case !t.ready():
	case t.chance(30):
		w.write(t.open)
	default:
		last := w.winding
		t.end(!t.chance(w.settings.Aborts), func(committed bool) {
			if w.finished = last && committed; t.chance(50) {
				w.actSoon(0)
			}
		})
	}
}

// write may be so quick with the next act that the batches are still under way.
func (w *writer) write(x *transaction) {
	bytes, records := w.settings.Bytes, w.settings.Records
	if w.winding { // so that no limit of a topic refuses it
		bytes, records = 1, 1
	}
	if w.transactor.write(x, w.settings.Batches, records, bytes); w.transactor.chance(40) {
		w.actSoon(world.UpTo(w.random, 8*w.plan.Network.Delay+w.settings.Backoff))
	}
}

// wanted reports whether it is to begin another. After a loss the brokers may be unable to end the last.
func (w *writer) wanted() bool { return !w.winding || !w.finished && w.oracle.Intact() }

func (w *writer) waiting() string {
	if w.retired() || !w.wanted() && (w.transactor.idle() || !w.oracle.Intact()) {
		return ""
	}
	return "a transaction to commit"
}
