package schemas

import (
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/scenarios/internal/rig"
)

// Without ACLs anybody can call the private API by which registries reach their topic.
func TestNonsenseForTheLeaderIsAnsweredAndBreaksNothing(t *testing.T) {
	t.Parallel()
	const schemasKey = 10006
	c, random := startCluster(t, 1), rand.New(rand.NewPCG(1, 2))
	client, admin := connect(t, c.Registry()), kadm.NewClient(rig.Client(t, c.Bootstrap()))
	id := register(t, client, "a", record("A"))
	got(admin.CreateTopic(t.Context(), 1, 1, nil, "orders"))(t)
	topics, s := got(admin.ListTopics(t.Context()))(t), dial(t, c.Bootstrap())
	number := func() int64 {
		return []int64{0, 0, 1, 2, -1, -1, math.MaxInt64, math.MinInt64, math.MaxInt32}[random.IntN(9)]
	}
	for range 300 {
		topic := topics[[]string{"_schemas", "_schemas", "_schemas", "orders", "missing"}[random.IntN(5)]].ID
		frame := kbin.AppendString(kbin.AppendInt32(kbin.AppendInt16(kbin.AppendInt16(nil, schemasKey), 0), 0), "")
		frame = kbin.AppendInt64(kbin.AppendInt32(kbin.AppendInt64(kbin.AppendUuid(frame, topic), number()), int32(number())), number())
		frame = kbin.AppendBool(kbin.AppendInt32(frame, int32(number())), random.IntN(8) == 0)
		for range random.IntN(3) {
			frame = kbin.AppendNullableBytes(kbin.AppendBytes(frame, []byte("a key of no registry")), nil)
		}
		got(s.conn.Write(kbin.AppendBytes(nil, frame)))(t)
		size := kbin.Reader{Src: got(s.in.Peek(4))(t)}
		got(io.CopyN(io.Discard, s.in, 4+int64(size.Int32())))(t)
	}
	same(t, id+1, register(t, client, "b", record("B")))
	same(t, 0, got(admin.ListEndOffsets(t.Context(), "orders"))(t)["orders"][0].Offset)
}
