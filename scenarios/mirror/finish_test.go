package mirror

import (
	"fmt"
	"testing"

	"odradek/scenarios/internal/rig"
)

func at(want int64) func(int64) bool { return func(offset int64) bool { return offset == want } }

func TestAGroupThatIsSetBackAfterAMoveIsSoOnTheWayBack(t *testing.T) {
	for _, keep := range []bool{true, false} {
		t.Run(fmt.Sprint("keep offsets ", keep), func(t *testing.T) {
			t.Parallel()
			east, west := newSite(t), newSite(t)
			east.create("orders", 1)
			east.write("orders", 1, 0, 100)
			east.commit("replays", "orders", 0, 100)
			east.commit("rests", "orders", 0, 100)
			rig.StartJob(t, between(east, west, fmt.Sprint("--keep-offsets=", keep), "--finish")...).Wait(0)
			west.commit("replays", "orders", 0, west.read("orders", 100)[20].Offset)
			rig.StartJob(t, between(west, east, "--finish")...).Wait(0)
			east.awaitOffset("replays", "orders", at(20))
			east.awaitOffset("rests", "orders", at(100))
		})
	}
}

func TestAFinishTakesGroupsAlongAndTellsWhatItLeaves(t *testing.T) {
	t.Parallel()
	east, west := newSite(t), newSite(t)
	east.create("orders", 1)
	east.write("orders", 1, 0, 100)
	east.commit("billing", "orders", 0, 30)
	east.commit("tried", "orders", 0, 30)
	args := []string{"mirror", file(t, "clusters = a, b", "a.bootstrap.servers = "+east.address, "b.bootstrap.servers = "+west.address, "a->b.enabled = true")}
	job := rig.StartJob(t, args...)
	west.read("a.orders", 100)
	west.commit("tried", "a.orders", 0, 80)
	job.Kill()

	args = append(args, "--finish")
	job = rig.StartJob(t, args...)
	job.Await(`has read further in the copy.* group=tried partition=a.orders-0 offset=80 translated_offset=30`)
	job.Wait(0)
	west.awaitOffset("billing", "a.orders", at(30))
	rig.StartJob(t, args...).Wait(0)

	east.write("orders", 1, 100, 102)
	job = rig.StartJob(t, args...)
	job.Await(`orders-0 has been written to at a since it was finished, and its offsets 100 to 101 are not copied`)
	job.Wait(1)
}
