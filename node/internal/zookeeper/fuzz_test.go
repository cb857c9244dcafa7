package zookeeper

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"odradek/node/env"
	"odradek/node/internal/controller"
)

// A tree with one znode changed is refused, or a controller takes it over and leaves one that loads.
func FuzzZnodes(f *testing.F) {
	whole := newBench(f)
	whole.commit(creation("a", 2, 2))
	whole.commit(func(d *controller.Decision) {
		d.AllocateProducerIDs()
		denyAllTopics(d)
		alterQuota(d, false)
	})
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(whole.znodes)), func(path string) bool { return len(whole.znodes[path].Data) == 0 })
	for i, path := range paths {
		f.Add(uint8(i), whole.znodes[path].Data)
	}
	f.Fuzz(func(t *testing.T, pick uint8, data []byte) {
		b := &bench{t: t, settings: whole.settings, random: rand.NewPCG(1, 2), znodes: maps.Clone(whole.znodes)}
		b.write(step{writes: []env.ZnodeWrite{set(paths[int(pick)%len(paths)], data)}})
		if _, err := b.load(); err == nil {
			b.takeOver()
			b.commit(func(d *controller.Decision) { d.Fence(0) })
			b.commit(deletion("a"))
			b.mustLoad()
		}
	})
}
