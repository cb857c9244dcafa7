package workload

import (
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// wearWindow is how many epochs a writer asks for at once.
const wearWindow = 200

// A writer makes transactions over several partitions. When the faults have healed, it must be able to commit one.
type writer struct {
	mortal
	settings plan.Writer
	finished bool
	commits  int
	// worn is the epoch that its own requests have led to, and wearing how many of those are open.
	worn, wearing int
}

func (l *Workload) startWriter(number int, settings plan.Writer) {
	w := &writer{settings: settings}
	options := client.Options{Compression: settings.Codec, DeliveryTimeout: settings.Delivery}
	w.mortal = l.newMortal(plan.Writers, l.addAgent("writer"+strconv.Itoa(number), settings.Client, options, w), &process{forget: func() { w.wearing = 0 }, quits: settings.Quits})
	w.stop = w.exit
	w.transact(settings.ID, plan.Writers.Subject(int32(number)), settings.Transacting)
	w.start()
}

func (w *writer) act() {
	switch t := w.transactor; {
	case w.wearing > 0:
	case w.worn < w.settings.Worn && !w.winding:
		w.wear()
	case t.idle() && w.wanted() && len(w.steady) > 0:
		w.fetchOffset()
		t.begin(w.write)
	case !t.ready():
	case t.chance(30):
		w.write(t.open)
	case w.settings.Group != "" && !t.open.hasOffsets && t.chance(70):
		w.sendOffset(t.open)
	default:
		last := w.winding
		t.end(!t.chance(w.settings.Aborts), func(committed bool) {
			if w.finished = last && committed; t.chance(50) {
				w.actSoon(0)
			}
		})
	}
}

// wear uses up epochs far faster than transactions would.
func (w *writer) wear() {
	home, exists := w.oracle.State(w.oracle.TransactionHome(w.settings.ID))
	if !exists || home.Leader <= 0 {
		w.client.Request("", &kmsg.FindCoordinatorRequest{CoordinatorType: 1, CoordinatorKey: w.settings.ID, CoordinatorKeys: []string{w.settings.ID}}, func(kmsg.Response, error) {})
		return
	}
	w.wearing = min(w.settings.Worn-w.worn, wearWindow)
	for range w.wearing {
		request := &kmsg.InitProducerIDRequest{TransactionalID: &w.settings.ID, TransactionTimeoutMillis: 1000, ProducerID: -1, ProducerEpoch: -1}
		w.client.Request(w.plan.Address(home.Leader), request, func(response kmsg.Response, err error) {
			if w.wearing--; err == nil && response.(*kmsg.InitProducerIDResponse).ErrorCode == 0 {
				w.worn = int(response.(*kmsg.InitProducerIDResponse).ProducerEpoch)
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
