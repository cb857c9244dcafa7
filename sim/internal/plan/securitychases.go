package plan

import "odradek/node/config"

// withSecurity makes a swarm that has security in every run.
func withSecurity(shape func(*generator)) func(*generator) {
	return func(g *generator) {
		g.secured = true
		shape(g)
	}
}

func (g *generator) security() {
	// Each machine of a node salts its password anew for SCRAM, which would take most of a run's time.
	g.Security = Security{config.Plain, g.paced(0, 0, 700*ms, 2*sec)}
	if g.oneIn(12) {
		g.Security.Mechanism = config.ScramSHA256
	}
	g.Tenants = []Tenant{{
		Client{Every: g.paced(100*ms, 250*ms), Timeout: g.Admin.Timeout, Backoff: 100 * ms},
		pick(g, config.ScramSHA256, config.ScramSHA256, config.ScramSHA256, config.ScramSHA512, config.OAuthBearer),
	}}
	if g.oneIn(2) {
		g.Hogs = []Hog{{Client: Client{Every: 500 * ms, Timeout: g.Admin.Timeout, Backoff: 100 * ms}, Quota: pick(g, 1000, 2000), Reads: g.oneIn(2)}}
	}
	g.set("max.connection.creation.rate", "", "", "", "50")
	if len(g.Nodes) > 1 && g.oneIn(3) {
		for _, side := range []string{"leader", "follower"} {
			g.set(side+".replication.throttled.rate", "", "10000", "50000")
			g.Topics[0].Settings[side+".replication.throttled.replicas"] = "*"
		}
	}
	for range 1 + g.IntN(2) {
		c := &chase{generator: g, at: g.between(formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: g.Topics[0].Name}}
		if len(g.Nodes) > 1 && !g.oneIn(3) {
			c.lostReceipt()
		} else {
			c.forgetfulBroker()
		}
	}
}

// lostReceipt keeps from a broker that its request has been granted, so that it asks again when the grant has been deleted.
func (c *chase) lostReceipt() {
	s := c.link(pick(c.generator, Isolate, BlackHole), Target{Who: It}, ControllerPort, 200*ms, sec)
	s.When, s.Way, s.Resets = RightGranted, BothWays, 100
}

// forgetfulBroker takes the memory of one that has seen a deletion, and perhaps its way to the controller.
func (c *chase) forgetfulBroker() {
	kind := pick(c.generator, Crash, PowerCut)
	if len(c.Nodes) > 1 && c.oneIn(3) {
		kind = Wipe
	}
	c.soonAfter(c.add(kind, Target{Who: It}), RightWithdrawn).For = c.between(ms, 300*ms)
	if len(c.Nodes) > 1 && c.oneIn(2) {
		c.link(Slow, Target{Who: Same}, ControllerPort, 300*ms, 2*sec)
	}
}

func securityHistories() []Scenario {
	const tenants = "security\ntenant every=100ms timeout=1s\n"
	return []Scenario{
		scripted("revoked-right", "a broker misses that a right was granted, and then that it was taken; it must not grant it again", threeBrokers+orders+tenants, repeat(3, `
			then isolate it port controller for 700ms resets 100 when right-granted
			then wait after 1s`)+`
			then isolate leader(orders-0) port controller for 700ms when whole
			then wait after 1s
			then power-cut it for 50ms when right-withdrawn
			then crash controller for 100ms when right-granted
			then wait when tenant-stopped
			expect right-withdrawn tenant-stopped`),
		scripted("noisy-writer", "a producer gets its quota within a tenth, and its neighbour waits for nothing", threeBrokers+orders+"hog fair=true quota=50000", `
			then wait after 20s
			expect throttled`),
		scripted("noisy-reader", "so does a consumer", threeBrokers+orders+"hog fair=true reads=true quota=20000", `
			then wait after 20s
			expect throttled`),
	}
}
