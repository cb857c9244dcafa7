package plan

// onZooKeeper is a cast of three brokers, whose sessions last 1.5 s.
const onZooKeeper = `
	zookeeper tick=250ms chroot=/kafka
	set zookeeper.session.timeout.ms=1500` + threeVoters

func zooKeeperHistories() []Scenario {
	const churn = "topic scratch factor=3 partitions=3 churn=300ms"
	return []Scenario{
		scripted("zk-session-loss", "brokers lose their znodes to a partition, an expiry and an operator, and return without a restart", onZooKeeper+orders, `
			then isolate leader(orders-0) port zookeeper for 1h
			then heal same when leader-elected after 500ms
			then wait when broker-renewed
			then expire controller when whole
			then wait when broker-renewed
			then evict leader(orders-0) when whole
			then wait when broker-renewed
			then wait when whole
			expect session-expired broker-renewed leader-elected`),
		scripted("zk-controller-race", "/controller goes again and again, and each race has one winner, whatever becomes of the answers", onZooKeeper+orders+churn, `
			then slow all from zookeeper by 20ms for 1h`+repeat(2, `
			then depose
			then drop-write all fate landed znode /controller when controller-elected
			then depose
			then crash it for 100ms when controller-elected
			then wait when controller-elected
			then wait when whole`)+`
			expect bid-lost controller-elected`),
		scripted("zk-zombie-controller", "the controller pauses past its session, and then is deposed in mid-write; it must change nothing (KAFKA-6082)", onZooKeeper+orders+churn, `
			then pause controller for 1h when decision-pending
			then start same when controller-elected after 1s
			then wait when whole
			then drop-write controller fate late by 1s
			then pause it for 1s when write-unsure
			then depose
			then wait after 1s
			then wait when whole
			expect zombie-controller session-expired zombie-refused`),
		scripted("zk-gc-pause-isr-flap", "brokers freeze for longer than a session of 6 s, and less than the 10 s that the ISR waits",
			onZooKeeper+orders+"zookeeper tick=500ms\nset zookeeper.session.timeout.ms=6000 replica.lag.time.max.ms=10000", `
			then pause follower(orders-0) for 8s
			then wait when broker-renewed
			then pause leader(orders-0) for 8s when whole
			then wait when broker-renewed
			then wait when whole
			expect session-expired isr-shrank isr-grew leader-elected`),
		scripted("zk-ensemble-minority", "the ensemble loses its leader, and then its majority for longer than a session; leaders must go on serving", onZooKeeper+orders, `
			then crash zookeeper-leader for 1h
			then crash zookeeper-leader for 1h after 2s
			then crash follower(orders-0) for 100ms when served-in-outage
			then start zookeeper when gave-up
			then isolate zookeeper-leader for 3s when whole
			then wait after 3s
			expect ensemble-down served-in-outage gave-up`),
		scripted("zk-unknown-write", "connections break over writes that have landed, never will, or do so late; each must count once", onZooKeeper+orders+churn, repeat(2, `
			then drop-write controller fate landed
			then drop-write it fate lost when write-unsure
			then wait after 1s
			then drop-write controller fate late by 700ms
			then wait when repeat-refused`)+`
			expect write-unsure repeat-refused`),
		scripted("zk-stale-ephemeral", "brokers restart while their last life's znode is there, and must wait it out (KAFKA-7165)", onZooKeeper+orders, `
			then crash controller for 10ms
			then wait when stale-ephemeral
			then power-cut leader(orders-0) for 10ms when whole
			then wait when stale-ephemeral
			then wait when whole
			expect stale-ephemeral quick-bounce session-expired`),
		scripted("zk-split-change", "controllers die between two multis of a creation and of a deletion, which their successors must finish",
			onZooKeeper+orders+churn+"\nset zookeeper.multi.max.bytes=1", `
			then crash it for 100ms when half-created
			then wait when controller-elected
			then wait when whole
			then crash it for 100ms when half-deleted
			then wait when controller-elected
			then wait when whole
			expect creation-inherited deletion-inherited`),
	}
}
