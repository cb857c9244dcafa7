package conformance

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"odradek/scenarios/internal/rawclient"
)

// A drafter fills one request. Its ids are symbols, which each side turns into its own.
type drafter struct {
	*trial
	key kmsg.Key
	// sloppy lets one more field be odd. With two, the brokers could differ in which they notice first.
	sloppy bool
	// transactional is for a Produce and all of its batches.
	transactional bool
}

// A choice is the usual values of a field, and the odd ones.
type choice struct{ usual, odd []any }

func usually(values ...any) choice       { return choice{usual: values} }
func (c choice) or(values ...any) choice { return choice{c.usual, values} }

func (d *drafter) oneIn(n int) bool {
	return rapid.Uint64().Draw(d.T, "luck")*golden>>32%uint64(n) == 1
}

// golden spreads rapid's numbers, which lean to the small, and leaves 0 for it to shrink to.
const golden = 0x9e3779b97f4a7c15

func evenly[T any](t *rapid.T, label string, values []T) T {
	return values[rapid.Uint64().Draw(t, label)*golden>>32%uint64(len(values))]
}

func (d *drafter) pick(name string, c choice) any {
	if d.sloppy && len(c.odd) > 0 && d.oneIn(4) {
		d.sloppy = false
		return evenly(d.T, name, c.odd)
	}
	return evenly(d.T, name, c.usual)
}

// choiceFor goes by the names of a field and of the list that it is in. Nil stands for null.
func (d *drafter) choiceFor(list, name string) choice {
	for _, table := range []func(list, name string) choice{d.names, d.ofPartitions, d.ofGroups, d.ofTransactions, d.ofSettings, d.ofAccess} {
		if c := table(list, name); c.usual != nil {
			return c
		}
	}
	return choice{}
}

func (d *drafter) names(_, name string) choice {
	switch name {
	case "Topic", "TopicNames", "SubscribedTopicNames":
		if d.key == kmsg.CreateTopics {
			return usually(d.named("new"), d.named("orders")).or("", "..", d.named("a b"), d.named(strings.Repeat("x", 250)))
		}
		if d.key == kmsg.DescribeQuorum {
			return usually("__cluster_metadata").or(d.named("orders"))
		}
		return usually(d.named("orders"), d.named("orders"), d.named("orders"), d.named("new")).or("", d.named("a b"), d.named("none"))
	case "TopicID":
		return usually(topicSymbol(0), topicSymbol(0), topicSymbol(0), topicSymbol(1)).or([16]byte{}, topicSymbol(9))
	case "Group", "Groups", "CoordinatorKey", "CoordinatorKeys":
		if d.key == kmsg.JoinGroup || d.key == kmsg.SyncGroup || d.key == kmsg.Heartbeat || d.key == kmsg.LeaveGroup {
			return usually(d.named("classic")).or("", d.named("modern"))
		}
		if d.key == kmsg.ConsumerGroupHeartbeat {
			return usually(d.named("modern")).or("")
		}
		return usually(d.named("classic"), d.named("modern"), d.named("plain")).or("")
	case "TransactionalID", "TransactionalIDs":
		return usually(d.named("shop")).or("", d.named("none"), nil)
	case "TransactionID":
		if d.transactional = d.oneIn(2); d.transactional {
			return usually(d.named("shop")).or(d.named("none"))
		}
		return usually(nil)
	case "ClusterID":
		return usually(nil).or("other")
	case "ClientSoftwareName", "ClientSoftwareVersion":
		return usually("test").or("", "a b")
	case "TimeoutMillis":
		return usually(10_000)
	case "NodeID":
		return usually(-1).or(1, 7)
	case "BrokerID", "VoterID": // never the node itself, which the later trials need
		return usually(7).or(-1)
	case "EndpointType":
		return usually(1).or(0, 2, 3)
	case "Feature":
		return usually("no.such.feature").or("")
	case "Mechanism":
		if d.key == kmsg.SASLHandshake {
			return usually("PLAIN").or("")
		}
		return usually(1, 2).or(0, 3)
	}
	return choice{}
}

func (d *drafter) ofPartitions(_, name string) choice {
	switch name {
	case "Partition", "Partitions":
		return usually(0, 0, 1).or(-1, 2, math.MaxInt32)
	case "Acks":
		return usually(-1, 1).or(2, -2)
	case "ReplicaID", "ID", "Epoch", "LogStartOffset", "LastFetchedEpoch":
		return usually(-1)
	case "CurrentLeaderEpoch":
		return usually(-1, 0).or(1, -2)
	case "LeaderEpoch":
		return usually(-1, 0).or(1, 5)
	case "MaxWaitMillis", "SessionID":
		return usually(0)
	case "SessionEpoch":
		return usually(-1).or(1)
	case "MinBytes":
		return usually(0, 1).or(-1, math.MaxInt32)
	case "MaxBytes", "PartitionMaxBytes":
		return usually(1<<20).or(0, 1, 100, -1)
	case "IsolationLevel":
		return usually(0, 1)
	case "FetchOffset", "Offset":
		return usually(0, 1, 3).or(-1, -2, 99, math.MaxInt64)
	case "HighWatermark":
		return usually(math.MaxInt64)
	case "Timestamp":
		if d.key == kmsg.OffsetCommit {
			return usually(-1)
		}
		return usually(-1, -2, -3, 0, startMs+1).or(-4, -5, -6, -7, math.MaxInt64)
	case "NumPartitions":
		return usually(-1, 1, 3).or(0, -2)
	case "ReplicationFactor":
		return usually(-1, 1).or(0, 2, -2)
	case "Count":
		return usually(3, 4).or(-1, 0, 2)
	case "Replicas":
		return usually(1).or(-1, 7)
	case "ElectionType":
		return usually(0, 1)
	case "ResponsePartitionLimit":
		return usually(2000, 1).or(0, -1)
	}
	return choice{}
}

func (d *drafter) ofGroups(list, name string) choice {
	switch name {
	case "MemberID":
		if d.key == kmsg.ConsumerGroupHeartbeat {
			return usually("modern-member").or("", "stranger")
		}
		if d.key == kmsg.OffsetCommit || d.key == kmsg.TxnOffsetCommit || d.key == kmsg.OffsetFetch {
			return usually("", memberSymbol(0), "modern-member").or("stranger", nil)
		}
		return usually(memberSymbol(0)).or("stranger", "")
	case "Generation":
		return usually(d.generation, -1).or(0, d.generation+1)
	case "MemberEpoch":
		if d.key == kmsg.OffsetFetch {
			return usually(-1, d.memberEpoch).or(0, 99)
		}
		return usually(0, d.memberEpoch, d.memberEpoch).or(-1, -2, -3, 99)
	case "InstanceID":
		return usually(nil).or("instance", "")
	case "SessionTimeoutMillis":
		return usually(300_000).or(0, -1, math.MaxInt32)
	case "RebalanceTimeoutMillis":
		return usually(300_000)
	case "RetentionTimeMillis":
		return usually(-1, 3_600_000)
	case "ProtocolType":
		return usually("test").or("", "other", nil)
	case "Protocol":
		return usually("even").or("other", nil)
	case "Metadata":
		return usually("", "note", nil).or(strings.Repeat("m", 5000))
	case "Reason", "RackID", "Rack":
		return usually(nil).or("", "some")
	case "CoordinatorType":
		return usually(0, 1).or(2, 9)
	case "StatesFilter":
		return usually("Stable", "Empty").or("stable", "Nonsense", "")
	case "TypesFilter":
		return usually("classic", "consumer").or("Classic", "nonsense")
	case "SubscribedTopicRegex":
		return usually(nil).or("", "(")
	case "ServerAssignor":
		return usually(nil, "uniform", "range").or("", "nonsense")
	case "Name":
		if list == "Protocols" {
			return usually("even").or("", "other")
		}
	}
	return choice{}
}

func (d *drafter) ofTransactions(_, name string) choice {
	switch name {
	case "ProducerID", "ProducerIDFilters":
		if d.key == kmsg.InitProducerID {
			return usually(-1, producerSymbol(0)).or(producerSymbol(9))
		}
		return usually(producerSymbol(0)).or(-1, producerSymbol(9))
	case "ProducerEpoch":
		if d.key == kmsg.InitProducerID {
			return usually(-1, d.epoch).or(d.epoch-1, d.epoch+1)
		}
		return usually(d.epoch).or(-1, d.epoch-1, d.epoch+1)
	case "TransactionTimeoutMillis":
		return usually(600_000).or(0, -1, math.MaxInt32)
	case "CoordinatorEpoch":
		return usually(0).or(-1)
	case "TransactionVersion":
		return usually(0, 1)
	case "StateFilters":
		return usually("Ongoing", "Empty").or("ongoing", "Nonsense")
	case "DurationFilterMillis":
		return usually(-1).or(3_600_000)
	case "TransactionalIDPattern":
		return usually(nil, ".*shop").or("", "(")
	}
	return choice{}
}

func (d *drafter) ofSettings(list, name string) choice {
	switch {
	case list == "Resources" && name == "ResourceType":
		return usually(kmsg.ConfigResourceTypeTopic).or(0, 1, kmsg.ConfigResourceTypeGroupConfig)
	case list == "Resources" && name == "ResourceName":
		return d.names("", "Topic")
	case list == "Configs" && name == "Name" || name == "ConfigNames":
		return usually("retention.bytes", "max.message.bytes", "flush.ms").or("", "nonsense", "cleanup.policy", "min.insync.replicas", "consumer.session.timeout.ms")
	case list == "Configs" && name == "Value":
		return usually("50000", "1000000").or(nil, "", "-5", "x", " 50000 ", "delete")
	case name == "Op":
		return usually(0, 1).or(2, 3)
	case name == "ResourceTypes":
		return usually(kmsg.ConfigResourceTypeTopic, kmsg.ConfigResourceTypeBroker).or(0, kmsg.ConfigResourceTypeGroupConfig)
	}
	return choice{}
}

func (d *drafter) ofAccess(list, name string) choice {
	switch name {
	case "ResourceType":
		return usually(kmsg.ACLResourceTypeTopic, kmsg.ACLResourceTypeGroup).or(0, 1, kmsg.ACLResourceTypeCluster)
	case "ResourceName":
		return usually(d.named("orders"), d.named("")).or("", nil)
	case "ResourcePatternType":
		return usually(3, 4).or(0, 1, 2)
	case "Principal":
		return usually("User:"+d.named("alice")).or(d.named("alice"), nil)
	case "Host":
		return usually("*").or("", nil)
	case "Operation":
		return usually(kmsg.ACLOperationRead, kmsg.ACLOperationAll).or(0, 1)
	case "PermissionType":
		return usually(2, 3).or(0, 1)
	case "EntityType", "Type":
		return usually("user", "client-id").or("", "nonsense")
	case "MatchType":
		return usually(0).or(1, 2, 3)
	case "Match":
		return usually(d.named("alice")).or(nil)
	case "Name":
		return usually(d.named("alice"), d.named("bob")).or("")
	case "Key":
		return usually("producer_byte_rate", "consumer_byte_rate").or("", "nonsense", "connection_creation_rate")
	case "Value":
		if list == "Ops" {
			return usually(1e9).or(0, -1, 0.5)
		}
	case "Iterations":
		return usually(4096).or(0, 100, 20_000)
	}
	return choice{}
}

// lengthOf is how many elements a list gets, or -1 for null.
func (d *drafter) lengthOf(name string) int {
	c := usually(1, 1, 2).or(0, -1)
	switch {
	case name == "Listeners": // or Kafka would dial them
		return 0
	case d.key == kmsg.WriteTxnMarkers && name != "Markers": // Kafka never answers a marker that has no partitions
		c = usually(1, 2)
	case name == "ForgottenTopics", name == "ReplicaAssignment", name == "Assignment", name == "Topics" && d.key == kmsg.ConsumerGroupHeartbeat:
		c = usually(map[bool]int{true: -1}[name == "Assignment"]).or(0, 1, -1)
	case name == "Replicas", name == "Transactions", name == "Protocols":
		c = usually(1).or(0, 2, -1)
	case name == "ConfigNames": // as all of them differ in the settings that Odradek lacks
		c = usually(1, 2)
	case strings.Contains(name, "Filter"), name == "Configs", name == "Deletions":
		c = usually(0, 1).or(2)
	}
	return d.pick(name, c).(int)
}

func (d *drafter) fill(list, name string, v reflect.Value) {
	c := d.choiceFor(list, name)
	switch bytesOf := reflect.TypeFor[[]byte](); {
	case name == "Version" || name == "UnknownTags":
	case v.Type() == bytesOf && name == "Records":
		v.SetBytes(d.batch())
	case v.Type() == bytesOf:
		v.SetBytes(bytes.Repeat([]byte{7}, d.pick(name, usually(32).or(0)).(int)))
	case v.Kind() == reflect.Bool:
		v.SetBool(d.oneIn(3) != (name == "Commit" || name == "AllowReplicationFactorChange"))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			d.fill(list, v.Type().Field(i).Name, v.Field(i))
		}
	case v.Kind() == reflect.Slice:
		v.SetZero()
		if n := d.lengthOf(name); n >= 0 {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for i := range v.Len() {
			d.fill(name, name, v.Index(i))
		}
	case v.Kind() == reflect.Pointer && v.Type().Elem().Kind() == reflect.Struct:
		if d.oneIn(3) {
			v.Set(reflect.New(v.Type().Elem()))
			d.fill(name, name, v.Elem())
		}
	case c.usual != nil:
		set(v, d.pick(name, c))
	}
}

func set(v reflect.Value, value any) {
	if v.SetZero(); value == nil {
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	v.Set(reflect.ValueOf(value).Convert(v.Type()))
}

func (d *drafter) batch() []byte {
	b := rawclient.NewBatch(startMs, slices.Repeat([]string{"value"}, 1+d.pick("records", usually(0, 2)).(int))...)
	if d.transactional || d.oneIn(2) {
		b.From(producerSymbol(0), int16(d.pick("epoch", usually(int(d.epoch)).or(int(d.epoch)-1, int(d.epoch)+1)).(int)), int32(d.pick("sequence", usually(0, 0, 1, 3).or(-1, 9)).(int)))
		if d.transactional {
			b.Attributes |= transactionalFlag
		}
	}
	b.Compressed(evenly(d.T, "codec", []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.ZstdCompression()}))
	switch d.pick("flaw", usually("").or("count", "magic", "offset", "cut")) {
	case "count":
		b.NumRecords++
	case "magic":
		b.Magic = 1
	case "offset":
		b.FirstOffset = 5
	case "cut":
		return b.Bytes()[:30]
	}
	return b.Bytes()
}

// request draws one of an API, at a version that both serve.
func (t *trial) request(api kmsg.ApiVersionsResponseApiKey) kmsg.Request {
	d, req := &drafter{trial: t, key: kmsg.Key(api.ApiKey)}, kmsg.RequestForKey(api.ApiKey)
	d.sloppy = !d.oneIn(3)
	d.fill("", "", reflect.ValueOf(req).Elem())
	req.SetVersion(api.MinVersion + int16(rapid.Uint64().Draw(t.T, "version")*golden>>32%uint64(api.MaxVersion-api.MinVersion+1)))
	switch req := req.(type) {
	case *kmsg.JoinGroupRequest: // a second member would wait for the first to join again
		if req.MemberID == "" && req.Group == t.named("classic") {
			t.loners++
			req.Group += strconv.Itoa(t.loners)
		}
	case *kmsg.MetadataRequest:
		for i := range req.Topics {
			if !d.oneIn(4) {
				req.Topics[i].TopicID = [16]byte{}
			}
		}
	case *kmsg.DeleteTopicsRequest:
		for i := range req.Topics {
			if !d.oneIn(4) {
				req.Topics[i].Topic = nil
			}
		}
	}
	// What its version cannot carry is dropped.
	sent := kmsg.RequestForKey(api.ApiKey)
	sent.SetVersion(req.GetVersion())
	if err := sent.ReadFrom(req.AppendTo(nil)); err != nil {
		t.Fatal(err)
	}
	dropRepeats(reflect.ValueOf(sent).Elem())
	return sent
}

// subject is a row's identity, but an entity of a quota has only one name of each kind.
func subject(row reflect.Value) string {
	if part, ok := reflect.TypeAssert[kmsg.AlterClientQuotasRequestEntryEntity](row); ok {
		return part.Type
	}
	return identity(row)
}

// dropRepeats keeps a request from naming a thing twice. Kafka then takes the first, the last or both, by the API.
func dropRepeats(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				dropRepeats(field)
			}
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			dropRepeats(v.Index(i))
		}
		if v.Len() == 2 && subject(v.Index(0)) == subject(v.Index(1)) {
			v.SetLen(1)
		}
	}
}
