package plan

import "odradek/netsim"

func diskHistories() []Scenario {
	const durable = "\ntopic orders replicas=1,2,3 flush.messages=1\n"
	return []Scenario{
		scripted("disk-error", "a sync fails, a write fails and every write fails, in a node's only directory; each time it must stop", threeVoters+durable, `
			then fail-sync leader(orders-0) for 200ms file .log
			then wait when halted-by-disk
			then fail-write follower(orders-0) for 200ms file .log when whole
			then wait when halted-by-disk
			then disk-full leader(orders-0) for 1s when whole
			then wait when halted-by-disk
			then wait when whole
			expect halted-by-disk`).withDirs(1),
		scripted("failed-directory", "a write fails in one of a broker's two directories; its leaders must move, and the broker go on",
			threeBrokers+"\ntopic orders partitions=6 factor=3 flush.messages=1\n", `
			then fail-write node 1 for 200ms file .log
			then wait when directory-offline
			then wait when whole
			expect directory-offline replica-offline`).withDirs(2),
		scripted("full-disk", "another program fills a follower's disk, then all; records must wait, deletions and offsets go on, and no node stop",
			threeVoters+orders+"member billing\n", `
			then fill-disk follower(orders-0) for 3s
			then wait when isr-shrank
			then fill-disk all for 4s when whole after 1500ms
			then delete-records orders-0 percent 50 after 500ms
			then wait when records-deleted
			then wait when whole
			expect deleted-when-full ballast-shed`),
		scripted("memory-budget", "producers send more at once than a node has memory for, and are cut off in mid-request; all must get through",
			threeVoters+orders+"set queued.max.request.bytes=150000\n"+repeat(4, "producer every=400ms records=3 bytes=30000"), `
			then slow leader(orders-0) for 2s rate 100000
			then pause leader(orders-0) for 2s after 500ms
			then isolate leader(orders-0) for 3s when whole
			then wait when whole after 3s`).withNetwork(netsim.Options{Delay: ms, BufferBytes: 16 << 10, SplitPercent: 20}),
		scripted("minority-corruption", "a bit flips in one node's log, then in one's metadata; neither may lead until it is replaced", threeVoters+durable, `
			then flip-bit node 1 for 4s file .log
			then crash node 1 for 10ms
			then wait when replica-refilled
			then flip-bit node 2 for 2s file raft.wal when whole after 500ms
			then crash node 2 for 10ms
			then wait when voter-rejoined
			expect replica-offline halted-by-disk replica-refilled`),
		scripted("scrub", "bits flip where nobody reads, on a follower and on the leader; the scrub must repair both",
			threeBrokers+orders+"set log.scrub.interval.ms=1000\n", `
			then flip-bit follower(orders-0) for 1h file .log after 3s
			then flip-bit leader(orders-0) for 1h file .log when batch-repaired
			then wait when batch-repaired
			expect batch-repaired`),
		scripted("stuck-consumer", "a group that starts late meets a flipped bit, and asks again; the leader must repair it without a scrub",
			threeBrokers+orders+"set log.scrub.bytes.per.second=0\nmember billing\nat 0s crash member 1 for 1h\n", `
			then flip-bit leader(orders-0) for 30s file .log after 3s
			then start member 1
			then wait when batch-repaired
			expect batch-repaired`),
	}
}

// withDirs gives each node so many log directories.
func (s Scenario) withDirs(count int) Scenario {
	return Scenario{s.Name, s.About, func(g *generator) {
		s.shape(g)
		for i := range g.Nodes {
			g.Nodes[i].Dirs = count
		}
	}}
}

func (s Scenario) withNetwork(options netsim.Options) Scenario {
	return Scenario{s.Name, s.About, func(g *generator) {
		s.shape(g)
		g.Network = options
	}}
}
