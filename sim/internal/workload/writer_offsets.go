package workload

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/sim/internal/oracle"
)

// Members take turns, so only writers have two open transactions with an offset for one partition.
// Of those that commit, the one that was stored last wins, whichever ends first.

func (w *writer) sendOffset(x *transaction) {
	w.commits++
	token := oracle.Sign(w.host.Name+"#"+strconv.Itoa(w.commits), oracle.Nobody)
	bookmarks := []client.Bookmark{{Partition: w.steady[0], Offset: int64(w.commits), Metadata: token}}
	x.hasOffsets, x.touched = true, append(x.touched, w.oracle.Home(w.settings.Group))
	// An error dooms the transaction, whose end tells of it.
	_ = x.SendGroupOffsets(w.settings.Group, bookmarks, func(err error) { w.world.Tracef(w.host.Name, "sends the offset %q: %v", token, err) })
}

// fetchOffset requires the coordinator to name a commit that was the group's offset at some time during the request.
func (w *writer) fetchOffset() {
	group, p := w.settings.Group, w.steady[0]
	home, exists := w.oracle.State(w.oracle.Home(group))
	if group == "" || !exists || home.Leader <= 0 {
		return
	}
	call := w.Now()
	before, _ := w.oracle.Offsets(group, p)
	const byName = 7
	request := &kmsg.OffsetFetchRequest{Group: group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: p.Topic, Partitions: []int32{p.Index}}}}
	w.client.Request(w.plan.Address(home.Leader), request, func(response kmsg.Response, err error) {
		tokens, known := w.oracle.Offsets(group, p)
		if err != nil || !known || !w.oracle.LedSince(w.oracle.Home(group), home.Leader, call) {
			return
		}
		for _, t := range response.(*kmsg.OffsetFetchResponse).Topics {
			row, possible := t.Partitions[0], slices.Concat([]string{""}, tokens)[len(before):]
			if token := *cmp.Or(row.Metadata, new("")); row.ErrorCode == 0 && !slices.Contains(possible, token) {
				w.fail("wrong-offset", "node %d has the commit %q for %s, whose log has %q", home.Leader, token, group, possible)
			}
		}
	})
	request.Version = byName
}
