package workload

import (
	"strconv"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// maxUnanswered is how many batches a producer lets pile up during an outage.
const maxUnanswered = 16

type producer struct {
	*agent
	settings plan.Producer
}

func (l *Workload) startProducer(name string, settings plan.Producer) {
	p := &producer{settings: settings}
	p.agent = l.newAgent(name, settings.Client, client.Options{
		Compression: settings.Codec, Acks: settings.Acks, DeliveryTimeout: settings.Delivery,
		NoIdempotence: settings.NoIdempotence, Retries: settings.Retries, MaxInFlight: settings.InFlight,
	}, p)
}

// act sends a burst: to one partition, which fills its window, or to any, which
// makes requests that span shards.
func (p *producer) act() {
	if p.winding || p.unanswered > maxUnanswered || len(p.steady) == 0 {
		return
	}
	draw := func() client.Partition { return p.steady[p.random.IntN(len(p.steady))] }
	target, spread := draw(), p.random.IntN(2) == 0
	retried := map[client.Partition]int{}
	for range 1 + p.random.IntN(p.settings.Batches) {
		if spread {
			target = draw()
		}
		partition := target
		p.produce(partition, 1+p.random.IntN(p.settings.Records), p.settings.Bytes, func(ack client.Ack) {
			if retried[partition]++; ack.Err != nil || ack.Attempts == 1 {
				retried[partition] = 0
			}
			if retried[partition] == 5 {
				p.oracle.Note(plan.FiveRetried, 0)
			}
		})
	}
}

func (p *producer) waiting() string {
	if p.unanswered == 0 {
		return ""
	}
	return "the answers to " + strconv.Itoa(p.unanswered) + " batches"
}
