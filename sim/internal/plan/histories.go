package plan

import (
	"slices"
	"strings"

	"odradek/netsim"
)

// The casts of the scripts. Node 1 leads orders-0 at first, then node 2, then node 3.
const (
	// With a controller of its own, faults of brokers leave the quorum alone.
	threeBrokers = `
		node 1 roles=broker
		node 2 roles=broker
		node 3 roles=broker
		node 4 roles=controller`
	threeVoters = `
		node 1
		node 2
		node 3`

	commonLines = `
		length 2m
		set broker.session.timeout.ms=1500 broker.heartbeat.interval.ms=300 auto.leader.rebalance.enable=false
		set controller.quorum.election.timeout.ms=500 controller.quorum.request.timeout.ms=1000 min.insync.replicas=2
		set replica.lag.time.max.ms=1000 replica.fetch.wait.max.ms=300 replica.fetch.backoff.ms=50 replica.socket.timeout.ms=1500
		admin timeout=1s
		producer every=80ms batches=2 timeout=1s backoff=20ms delivery=1m
		fetcher every=500ms timeout=1s`
	orders  = "\ntopic orders replicas=1,2,3\n"
	acksOne = "\nproducer acks=1 every=50ms batches=1 timeout=500ms backoff=20ms\n"
	// opening gives node 1 the lead, if it came too late for it, and lets some records be committed.
	opening = `
		at 0s elect orders-0 when whole
		then wait node 1 on write file .log skip 3 after 200ms
		then wait when whole`
	closing = "\nthen end after 500ms"
)

// scripted makes a scenario of a cast and a script. The seed draws the machines and the noise.
func scripted(name, about, cast, script string) Scenario {
	return Scenario{name, about, func(g *generator) {
		if _, err := g.parseLines(name, commonLines+"\n"+cast+opening+"\n"+script+closing); err != nil {
			panic(err)
		}
		g.Network = netsim.Options{Delay: pick(g, 200*us, ms, 4*ms), BufferBytes: 64 << 10, SplitPercent: pick(g, 0, 20)}
		for i := range g.Nodes {
			drawn := g.node(ms, 10*ms)
			drawn.Roles, drawn.Jitter = g.Nodes[i].Roles, min(drawn.Jitter, 300*us)
			g.Nodes[i] = drawn
		}
	}}
}

func repeat(count int, lines string) string { return strings.Repeat(lines+"\n", count) }

// histories are the ways in which replicated logs have been known to fail.
func histories() []Scenario {
	return slices.Concat(replicationHistories(), controllerHistories(), diskHistories(), outageHistories(), cleanupHistories(), zooKeeperHistories(), groupHistories(), transactionHistories(), securityHistories(), mirrorHistories())
}

func replicationHistories() []Scenario {
	return []Scenario{
		scripted("truncate-to-hw", "a replica restarts with an old high watermark and leads; it must keep what is above it (KIP-101)", threeBrokers+orders+acksOne, `
			then crash node 3 for 1h
			then restart node 2 for 1h when isr-shrank after 500ms
			then crash node 1 for 1h when below-min-isr after 500ms
			then start node 2
			then start node 1,3 when leader-elected after 300ms
			then wait when whole
			expect restarted-ahead elr-elected follower-truncated`),
		scripted("fast-double-failover", "two replicas write in turn, unreplicated; one must drop its whole branch (KIP-279)", threeBrokers+"\ntopic orders replicas=1,2"+acksOne, `
			then partition node 1 from node 2 for 1h
			then restart node 1 for 100ms when below-min-isr
			then wait node 2 on write file .log
			then restart node 2 for 100ms after 1s
			then wait node 1 on write file .log
			then heal node 1 after 300ms
			then wait when whole
			expect branch-dropped`),
		scripted("zombie-fetcher", "a follower misses two elections, and its fetches must count for nothing (KIP-320)", threeBrokers+orders+acksOne, `
			then isolate node 3 port controller for 1h
			then partition node 2 from node 1 for 400ms
			then crash node 1 for 100ms after 300ms
			then elect orders-0 when isr-grew
			then heal node 3 when stale-follower after 1s
			then wait when whole
			expect stale-follower follower-truncated`),
		scripted("offsets-go-back", "a new leader's high watermark is behind, and it must not tell it (KIP-207)", threeBrokers+orders+acksOne, `
			then slow node 3 from all by 200ms port broker for 3s
			then wait node 2 on write file .log skip 5
			then crash node 1 for 1s after 10ms
			then wait when leader-elected after 1s
			expect offset-not-available`),
		scripted("early-isr-expand", "a replica has a new leader's stale high watermark, and must not join by that alone (KAFKA-7128)",
			threeBrokers+"\ntopic orders replicas=1,2,3 min.insync.replicas=3"+acksOne, `
			then partition node 3 from node 1 for 1h
			then crash node 1 for 1s when isr-shrank after 200ms
			then crash node 2 for 500ms when isr-grew
			then heal node 3
			then wait when whole
			expect joiner-short`),
		scripted("pending-isr", "the answer to a change of the ISR is late, and the high watermark must wait for both sets (KIP-497)", threeBrokers+orders+acksOne, `
			then crash node 3 for 500ms
			then slow node 1 by 450ms way in port controller for 1h when isr-shrank after 200ms
			then partition node 3 from node 1 for 1s when isr-expanding
			then crash node 1,2 for 500ms when joiner-awaited
			then heal node 1
			then wait when whole
			expect joiner-awaited`),
		scripted("isr-of-one", "a leader loses its followers and then the controller; it must acknowledge nothing alone", threeBrokers+orders+"producer every=100ms batches=1 timeout=500ms delivery=300ms", `
			then partition node 1 from node 2,3 for 1h
			then isolate node 1 for 1h when below-min-isr after 2s
			then heal node 1 when leader-elected after 1s
			then wait when whole
			expect below-min-isr not-enough-replicas elr-elected`),
		scripted("last-replica-standing", "the last replica of an ISR loses its unsynced records, and must not lead again (KIP-966)", threeBrokers+orders, `
			then partition node 1 from node 2,3 for 1h
			then power-cut node 1 for 50ms when below-min-isr after 300ms
			then heal node 1
			then wait when whole
			expect below-min-isr elr-elected`),
		scripted("five-in-flight", "five batches lose their answers with their leader, and all are retried at the next (KAFKA-5494)",
			threeBrokers+orders+"producer every=100ms batches=16 records=1 bytes=10 timeout=2s", repeat(8, `
			then slow follower(orders-0) from all by 150ms port broker for 1s
			then crash leader(orders-0) for 200ms after 700ms
			then wait when leader-elected
			then wait when whole after 500ms`)+`
			expect five-retried`),
		scripted("first-batch-overtaken", "pipelined batches reach a leader before their partition does; only the first may open the log (KAFKA-15591)",
			threeBrokers+orders+"topic scratch replicas=1,2,3 churn=200ms", `
			then slow node 1 by 100ms way in port controller for 1h
			then slow node 1 from clients by 100ms way out for 1h
			then wait when first-batch-early skip 2
			expect first-batch-early`),
		scripted("producer-state-lost", "a replica cuts a batch and leads again; the retry must not pass for a duplicate (KIP-360)", threeBrokers+orders, `
			then partition node 2,3 from clients for 1h
			then isolate node 1 for 1h
			then heal node 1 when leader-elected after 100ms
			then elect orders-0 when isr-grew
			then heal node 2,3 when batch-rewritten
			expect batch-rewritten`),
		scripted("acks-one-loss", "an isolated leader answers acks=1, and those records are lost", threeBrokers+orders+acksOne, `
			then isolate node 1 for 1h
			then heal node 1 when leader-elected after 500ms
			then wait when whole
			expect acks-one-lost`),
		scripted("unclean-election-loss", "a replica that is behind is allowed to lead, and acknowledged records are lost",
			threeBrokers+"\ntopic orders replicas=1,2 min.insync.replicas=1 unclean.leader.election.enable=true", `
			then crash node 2 for 1h
			then wait node 1 when isr-shrank on write file .log skip 5
			then crash node 1 for 1h after 100ms
			then start node 2
			then start node 1 when unclean-election after 1s
			then wait when whole
			expect unclean-election committed-lost`),
	}
}

func controllerHistories() []Scenario {
	const churn = "topic scratch factor=3 churn=300ms"
	return []Scenario{
		scripted("old-epoch-commit", "controllers are deposed with entries that a majority has, but that are not committed (KIP-595)", threeVoters+orders+churn, repeat(2, `
			then isolate controller way in port controller for 1h when decision-pending
			then heal same when controller-elected
			then wait when whole`)+`
			expect decision-orphaned`),
		scripted("fenced-joins-isr", "a fenced broker goes on fetching, and must stay out of the ISR (KIP-841)", threeBrokers+orders, `
			then isolate node 3 way out port controller for 1h
			then heal node 3 when broker-fenced after 2s
			then wait when whole
			expect fenced-follower`),
		scripted("rebooted-replica-aba", "a replica is wiped while the request to add it is under way, which must then fail (KIP-903)",
			threeBrokers+orders+"set broker.session.timeout.ms=6000 controller.quorum.request.timeout.ms=4000", `
			then partition node 3 from node 1 for 1h
			then isolate node 1 way out port controller for 1h when isr-shrank after 200ms
			then heal node 3
			then wipe node 3 for 10ms when isr-expanding
			then partition node 3 from node 1 for 1h
			then heal node 1 when joiner-rebooted after 400ms
			then heal node 3 after 500ms
			then wait when whole
			expect joiner-rebooted`),
		scripted("stale-broker-epoch", "brokers bounce faster than their sessions end, and each life must be told from the last (KIP-380)", threeBrokers+orders, `
			then power-cut node 2 for 5ms
			then wait when isr-shrank
			then crash leader(orders-0) for 1ms when whole
			then wait when leader-elected
			then wait when whole
			expect quick-bounce`),
		scripted("zombie-controller", "the controller pauses and is replaced; what it decides on waking must come to nothing (KAFKA-6082)", threeVoters+orders+churn, `
			then pause controller for 1h when decision-pending
			then start same when controller-elected after 2s
			then wait when whole
			expect zombie-controller`),
		scripted("topic-recreated", "a topic is deleted and created again while a broker is down, and no old record may return (KIP-516)",
			threeBrokers+orders+"topic scratch replicas=1,2,3 churn=1s", repeat(2, `
			then crash node 3 for 1h on write file scratch-0/00000000000000000000.log after 1ms
			then start node 3 when topic-recreated skip 1
			then wait when whole`)+`
			expect deleted-topic-kept`),
		scripted("controller-failover", "controllers are killed, stopped and cut off while topics change", threeVoters+orders+churn, `
			then crash controller for 1h
			then start same when controller-elected
			then restart controller for 1h when whole
			then start same when controller-elected
			then black-hole controller for 1h when whole
			then heal same when controller-elected
			then wait when whole
			expect controller-elected`),
		scripted("lazy-quorum-sync", "voters lose power between a write and its sync, and must have promised nothing yet (KAFKA-10527)", threeVoters+orders+churn, repeat(5, `
			then power-cut standby for 50ms on sync file raft.wal
			then power-cut controller for 50ms on sync file raft.wal
			then wait when whole after 200ms`)+`
			expect voter-lost-tail`),
	}
}

func outageHistories() []Scenario {
	const durable = "\ntopic orders replicas=1,2,3 flush.messages=1\n"
	return []Scenario{
		scripted("gc-pause-isr-flap", "followers and leaders freeze for longer than the ISR waits, again and again", threeBrokers+orders, repeat(2, `
			then pause follower(orders-0) for 1h
			then start same when isr-shrank
			then pause leader(orders-0) for 1h when whole
			then start same when leader-elected after 1500ms
			then wait when whole`)+`
			expect isr-shrank isr-grew leader-elected`),
		scripted("broker-replaced", "each node in turn comes back with an empty disk, and is filled again", threeVoters+orders, `
			then wipe node 1 for 300ms when whole
			then wipe node 2 for 300ms when whole
			then wipe node 3 for 300ms when whole
			then wait when whole
			expect replica-refilled voter-rejoined`),
		scripted("network-partition", "the leader is cut off but keeps its clients; then links fail one way, and between two nodes only", threeVoters+orders, `
			then isolate leader(orders-0) for 1h
			then heal same when zombie-leader after 500ms
			then isolate controller way out for 2s resets 50 when whole
			then wait after 2s
			then partition leader(orders-0) from follower(orders-0) for 2s when whole
			then wait after 2s
			expect zombie-leader isr-shrank`),
		scripted("power-loss", "with flush.messages=1, the whole cluster loses power and nothing acknowledged", threeVoters+durable, repeat(6, `
			then power-cut leader(orders-0) for 100ms on sync file .log
			then power-cut all for 100ms
			then wait when whole`)+`
			expect logs-compared batch-retried`),
	}
}
