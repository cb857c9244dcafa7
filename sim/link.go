package sim

import (
	"odradek/netsim"
	"odradek/sim/internal/plan"
)

// layLink gives the way between two sites its own weather.
func (r *run) layLink() {
	near, far, link := r.clusters[0].site(), r.clusters[1].site(), r.plan.Link
	r.world.Network().Raise(&netsim.Obstacle{From: near, To: far, Delay: link.Delay, BytesPerSecond: link.Rate})
	r.world.Network().Raise(&netsim.Obstacle{From: far, To: near, Delay: link.Delay, BytesPerSecond: link.Rate})
}

func (c *cue) strikeLink() {
	r := c.run
	near, far := r.clusters[0].site(), r.clusters[1].site()
	r.world.Tracef(faultSource, "the link: %v", c.Step)
	switch c.Kind {
	case plan.Heal:
		r.lift(func(f *linkFault) bool { return f.Target.Who == plan.TheLink })
		return
	case plan.Reset:
		broken := 0
		for _, host := range near {
			broken += host.ResetWith(far, c.Percent)
		}
		if broken == 0 {
			return
		}
	default:
		c.raise(near, far)
	}
	r.faults[string(c.Kind)+"-"+string(plan.TheLink)]++
}
