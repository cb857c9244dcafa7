package protocol

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rig"
)

// A babbler makes well-formed requests of values that mean something to the broker, in no sensible order.
type babbler struct {
	*rand.Rand
	x     *transactor
	group string
}

func oneOf[T any](b babbler, values ...T) T { return values[b.IntN(len(values))] }

func (b babbler) text() string {
	return oneOf(b, "", b.x.id, b.x.id, b.x.topic.Name, b.group, "__consumer_offsets", "__transaction_state")
}

func (b babbler) number() int64 {
	return oneOf[int64](b, -2, -1, 0, 0, 1, 2, math.MaxInt16, math.MaxInt32, math.MaxInt64)
}

func (b babbler) fill(name string, v reflect.Value) {
	sensible := b.IntN(4) > 0
	switch known := map[string]any{
		"TransactionalID": b.x.id, "Topic": b.x.topic.Name, "TopicID": b.x.topic.ID, "Group": b.group, "MemberID": "",
		"ProducerID": b.x.producer, "ProducerEpoch": b.x.epoch, "Generation": int32(-1), "TransactionTimeoutMillis": int32(60_000),
	}[name]; {
	case !v.CanSet():
	case sensible && reflect.TypeOf(known) == v.Type():
		v.Set(reflect.ValueOf(known))
	case v.CanInt():
		v.SetInt(b.number())
	case v.Kind() == reflect.Bool:
		v.SetBool(b.IntN(2) == 0)
	case v.Kind() == reflect.String:
		v.SetString(b.text())
	case v.Kind() == reflect.Pointer && b.IntN(2) == 0:
		v.Set(reflect.New(v.Type().Elem()))
		b.fill(name, v.Elem())
	case v.Kind() == reflect.Slice:
		for range b.IntN(3) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			b.fill(name, v.Index(v.Len()-1))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			b.fill(v.Type().Field(i).Name, v.Field(i))
		}
	}
}

// note is a frame of the private API that coordinators and leaders call.
func (b babbler) note() []byte {
	const notesKey = 10005
	data := kbin.AppendString(kbin.AppendInt32(kbin.AppendInt16(kbin.AppendInt16(make([]byte, 4), notesKey), 0), 0), "")
	data = kbin.AppendInt32(kbin.AppendInt16(append(data, byte(b.IntN(2)), byte(b.IntN(2))), int16(b.number())), int32(b.number()))
	data = kbin.AppendInt64(kbin.AppendCompactString(data, b.text()), oneOf(b, b.x.producer, b.number()))
	data = kbin.AppendCompactString(kbin.AppendInt16(data, oneOf(b, b.x.epoch, int16(b.number()))), oneOf(b, b.x.topic.Name, b.text()))
	data = kbin.AppendUuid(kbin.AppendInt32(data, int32(b.number())), oneOf(b, b.x.topic.ID, [16]byte{}))
	data = kbin.AppendInt64(kbin.AppendInt32(data, int32(b.number())), b.number())
	data = kbin.AppendInt64(append(data, byte(b.IntN(2))), b.number())
	data = kbin.AppendInt32(append(data, byte(b.IntN(2))), int32(b.number()))
	binary.BigEndian.PutUint32(data, uint32(len(data)-4))
	return data
}

func TestNonsenseAboutTransactionsIsAnsweredAndBreaksNothing(t *testing.T) {
	node := rig.StartNode(t, promptCoordinators...)
	c, random := connect(t, node.Address, false), rand.New(rand.NewPCG(1, 2))
	for range 40 {
		b := babbler{random, c.transactor(), c.newGroup()}
		b.x.begin(oneOf[int16](b, 3, 5), "a")
		for range 40 {
			key := oneOf(b, kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.EndTxn, kmsg.TxnOffsetCommit,
				kmsg.DescribeTransactions, kmsg.ListTransactions, kmsg.DescribeProducers, kmsg.OffsetDelete, kmsg.DeleteGroups)
			req := key.Request()
			b.fill("", reflect.ValueOf(req).Elem())
			req.SetVersion(int16(b.IntN(min(int(req.MaxVersion()), 6) + 1)))
			call[kmsg.Response](c, req)
		}
		// These can fence a coordinator, for which later requests would wait.
		for range 20 {
			markers := kmsg.NewPtrWriteTxnMarkersRequest()
			b.fill("", reflect.ValueOf(markers).Elem())
			markers.Version = int16(1 + b.IntN(2))
			call[kmsg.Response](c, markers)
			_, err := c.conn.Write(b.note())
			c.must(err)
			_, err = c.conn.NextFrame()
			c.must(err)
		}
	}
	rig.Must(t, node.Stop())
	rig.Must(t, node.Start())
	x := connect(t, node.Address, false).transactor()
	x.begin(5, "a")
	x.expectCode("a commit after a restart", x.end(5, true), nil)
	if x.reach("CompleteCommit"); strings.Contains(node.Log(), "level=ERROR") {
		t.Error("the log has an error")
	}
}

func TestNonsenseFromUsersWithFewRightsIsAnsweredAndChangesNoTopic(t *testing.T) {
	t.Parallel()
	o := startGuarded(t, false)
	b := babbler{rand.New(rand.NewPCG(3, 4)), o.transactor(), o.newGroup()}
	o.append(b.x.topic, 0, batch("a"))
	s := &stage{operator: o, topic: b.x.topic, group: b.group, transaction: b.x.id}
	// These may rightly wait, not answer, or end the connection.
	unruly := []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.JoinGroup, kmsg.SASLHandshake, kmsg.SASLAuthenticate}
	for _, r := range []rights{{}, {group: ops{opAll}, transaction: ops{opAll}}, {group: ops{opAll}, transaction: ops{opAll}, topic: ops{opDescribe}, cluster: ops{opDescribe, opDescribeConfigs}}} {
		c := o.as(s.principal(r))
		for _, api := range call[*kmsg.ApiVersionsResponse](c, apiVersions(3)).ApiKeys {
			for i := int16(0); i < 40 && !slices.Contains(unruly, kmsg.Key(api.ApiKey)); i++ {
				req := kmsg.RequestForKey(api.ApiKey)
				b.fill("", reflect.ValueOf(req).Elem())
				req.SetVersion(api.MinVersion + i%(api.MaxVersion-api.MinVersion+1))
				call[kmsg.Response](c, req)
			}
		}
	}
	expect(o.client, "partitions", o.partitions(b.x.topic.Name), 2)
	expect(o.client, "start and end", []int64{o.offsetAt(b.x.topic, -2), o.offsetAt(b.x.topic, -1)}, []int64{0, 1})
	expect(o.client, "the group's offset", o.committed(7, b.group, b.x.topic, 0)[0].Offset, -1)
}
