package zookeeper

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A bench is a controller over a tree without a server.
type bench struct {
	t        rapid.TB
	settings *config.Server
	random   rand.Source
	znodes   tree
	scribe   *scribe
}

func newBench(t rapid.TB) *bench {
	settings, _, err := config.Load(config.Host{Cores: 1}, nil)
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{t: t, settings: settings, random: rand.NewPCG(1, 2), znodes: tree{"/": {Exists: true}}}
	b.write(step{writes: (&Store{env: &env.Env{Random: b.random}, options: Options{Features: controller.Features()}}).newTree()})
	b.takeOver()
	for id := range kafka.BrokerID(3) {
		b.commit(func(d *controller.Decision) { d.Register(metadata.Broker{ID: id}, true); d.Unfence(id) })
	}
	return b
}

// write fails the test where ZooKeeper would refuse.
func (b *bench) write(steps ...step) {
	for _, st := range steps {
		for _, w := range st.writes {
			z, dir := b.znodes[w.Path], path.Dir(w.Path)
			parent := b.znodes[dir]
			if !parent.Exists || z.Exists == (w.Op == env.CreateZnode) || w.Op == env.DeleteZnode && len(z.Children) > 0 {
				b.t.Fatalf("write %d of %s does not fit the tree", w.Op, w.Path)
			}
			parent.Children = slices.DeleteFunc(slices.Clone(parent.Children), func(name string) bool { return name == path.Base(w.Path) })
			if z.Exists {
				z.Version++
			}
			if z.Exists, z.Data = true, w.Data; w.Op == env.DeleteZnode {
				z = env.Znode{}
			} else {
				parent.Children = slices.Sorted(slices.Values(append(parent.Children, path.Base(w.Path))))
			}
			b.znodes[w.Path], b.znodes[dir] = z, parent
		}
	}
}

func (b *bench) load() (*finding, error) {
	l := newLoader()
	for l.busy() {
		r, znodes := l.next(), []env.Znode{}
		for _, read := range r.reads {
			z := b.znodes[read.Path]
			if !read.Children {
				z.Children = nil
			}
			znodes = append(znodes, z)
		}
		if err := r.found(znodes); err != nil {
			return nil, err
		}
	}
	return l.tree.decode(b.settings, metadata.Cluster{Controller: new(kafka.BrokerID)})
}

func (b *bench) mustLoad() *finding {
	found, err := b.load()
	if err != nil {
		b.t.Fatal(err)
	}
	return found
}

func (b *bench) takeOver() {
	found := b.mustLoad()
	b.scribe = &scribe{image: found.Finish(0), shelf: found.shelf, graves: found.graves, strays: found.strays}
	b.write(found.sweeping...)
	b.commit((*controller.Decision).Resume)
}

func (b *bench) decide(decide func(*controller.Decision)) (steps []step) {
	d := controller.Decide(b.scribe.image, b.random)
	decide(d)
	next, steps, err := b.scribe.transcribe(d.Records)
	if err != nil {
		b.t.Fatal(err)
	}
	b.scribe = next
	return steps
}

func (b *bench) commit(decide func(*controller.Decision)) { b.write(b.decide(decide)...) }

func creation(name string, partitions int32, factor int16) func(*controller.Decision) {
	return func(d *controller.Decision) {
		d.CreateTopics(&kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: partitions, ReplicationFactor: factor,
			Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "flush.ms", Value: new("1")}}[:1-partitions%2]}}})
	}
}

func deletion(name string) func(*controller.Decision) {
	return func(d *controller.Decision) {
		d.DeleteTopics(&kmsg.DeleteTopicsRequest{TopicNames: []string{name}}, func(kafka.UUID) bool { return true })
	}
}

func anyDecision(t *rapid.T) func(*controller.Decision) {
	id, name := kafka.BrokerID(rapid.IntRange(0, 2).Draw(t, "broker")), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "topic")
	count := rapid.IntRange(1, 3).Draw(t, "count")
	configure := func(kind kmsg.ConfigResourceType, name string) func(*controller.Decision) {
		configs := []kmsg.AlterConfigsRequestResourceConfig{{Name: "min.insync.replicas", Value: new(fmt.Sprint(count))}}
		if kind == kmsg.ConfigResourceTypeGroupConfig {
			configs[0].Name = "consumer.assignment.interval.ms"
		}
		return func(d *controller.Decision) {
			d.AlterConfigs(&kmsg.AlterConfigsRequest{Resources: []kmsg.AlterConfigsRequestResource{{ResourceType: kind, ResourceName: name, Configs: configs[:count%2]}}})
		}
	}
	decisions := []func(*controller.Decision){
		creation(name, int32(count), int16(count)), deletion(name),
		configure(kmsg.ConfigResourceTypeTopic, name), configure(kmsg.ConfigResourceTypeBroker, ""), configure(kmsg.ConfigResourceTypeGroupConfig, "../é +"+name),
		func(d *controller.Decision) { d.Fence(id) },
		func(d *controller.Decision) { d.Unfence(id) },
		func(d *controller.Decision) { d.Renew(id, int64(count)) },
		func(d *controller.Decision) { d.Register(metadata.Broker{ID: id}, count == 1) },
		func(d *controller.Decision) { d.AllocateProducerIDs() },
		func(d *controller.Decision) {
			d.CreatePartitions(&kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: name, Count: int32(count + 2)}}})
		},
		func(d *controller.Decision) {
			d.Reassign(&kmsg.AlterPartitionAssignmentsRequest{Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
				{Topic: name, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: []int32{2, 0, 1}[:count]}}},
			}})
		},
	}
	decisions = append(decisions, accessDecisions(t)...)
	return decisions[rapid.IntRange(0, len(decisions)-1).Draw(t, "decision")]
}

// accessDecisions draw names that could be taken for a path, for the default, or for each other.
func accessDecisions(t *rapid.T) []func(*controller.Decision) {
	names := rapid.SampledFrom([]string{"a", "a.b", "..", "*", "%2A", "<default>", "a/clients", "é +\x01"})
	name, other, add, number := names.Draw(t, "name"), names.Draw(t, "other"), rapid.Bool().Draw(t, "add"), rapid.IntRange(0, 11).Draw(t, "number")
	c := kmsg.CreateACLsRequestCreation{
		ResourceType: kmsg.ACLResourceType(2 + number%6), ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternType(3 + number%2),
		Principal: "User:" + other, Host: "*", Operation: kmsg.ACLOperation(3 + number), PermissionType: kmsg.ACLPermissionType(2 + number/6),
	}
	entities := [][]kmsg.AlterClientQuotasRequestEntryEntity{
		{{Type: "user", Name: &name}}, {{Type: "user", Name: &name}, {Type: "client-id", Name: &other}}, {{Type: "user"}, {Type: "client-id"}},
		{{Type: "client-id", Name: &name}}, {{Type: "ip", Name: new("::1")}}, {{Type: "ip"}},
	}
	entity, meter, mechanism := entities[number%6], "producer_byte_rate", int8(1+number%2)
	if entity[0].Type == "ip" {
		meter = "connection_creation_rate"
	}
	return []func(*controller.Decision){
		func(d *controller.Decision) {
			d.CreateACLs(&kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{c}})
		},
		func(d *controller.Decision) {
			d.DeleteACLs(&kmsg.DeleteACLsRequest{Filters: []kmsg.DeleteACLsRequestFilter{{ResourceType: 1, ResourcePatternType: 1, Principal: &c.Principal, Operation: 1, PermissionType: 1}}})
		},
		func(d *controller.Decision) {
			d.AlterQuotas(&kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{
				{Entity: entity, Ops: []kmsg.AlterClientQuotasRequestEntryOp{{Key: meter, Value: 5, Remove: !add}}},
			}})
		},
		func(d *controller.Decision) {
			req := &kmsg.AlterUserSCRAMCredentialsRequest{Deletions: []kmsg.AlterUserSCRAMCredentialsRequestDeletion{{Name: name, Mechanism: mechanism}}}
			if add {
				req.Deletions, req.Upsertions = nil, []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{{Name: name, Mechanism: mechanism, Iterations: 4096, Salt: []byte(other)}}
			}
			d.AlterUsers(req)
		},
	}
}

func denyAllTopics(d *controller.Decision) {
	d.CreateACLs(&kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: "*", ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:a", Host: "*", Operation: kmsg.ACLOperationDescribeConfigs, PermissionType: kmsg.ACLPermissionTypeDeny,
	}}})
}

func alterQuota(d *controller.Decision, remove bool) {
	d.AlterQuotas(&kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "user", Name: new("CN=a b")}, {Type: "client-id"}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "producer_byte_rate", Value: 1024, Remove: remove}},
	}}})
}

func TestAccessIsKeptAsKafkaKeepsIt(t *testing.T) {
	b := newBench(t)
	bare := slices.Sorted(maps.Keys(b.znodes))
	b.commit(func(d *controller.Decision) {
		denyAllTopics(d)
		alterQuota(d, false)
	})
	for path, want := range map[string]string{
		"/kafka-acl/Topic/*":                         `{"version":1,"acls":[{"principal":"User:a","permissionType":"Deny","operation":"DescribeConfigs","host":"*"}]}`,
		"/config/users/CN%3Da%20b/clients/<default>": `{"version":1,"config":{"producer_byte_rate":"1024"}}`,
	} {
		if got := string(b.znodes[path].Data); got != want {
			t.Errorf("%s has %s, want %s", path, got, want)
		}
		for _, damage := range []string{"{", strings.NewReplacer("Deny", "deny", "1024", "many").Replace(want)} {
			b.write(step{writes: []env.ZnodeWrite{set(path, []byte(damage))}})
			if _, err := b.load(); err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s set to %q: got %v", path, damage, err)
			}
		}
		b.write(step{writes: []env.ZnodeWrite{set(path, []byte(want))}})
	}
	b.commit(func(d *controller.Decision) {
		d.DeleteACLs(&kmsg.DeleteACLsRequest{Filters: []kmsg.DeleteACLsRequestFilter{{ResourceType: 1, ResourcePatternType: 1, Operation: 1, PermissionType: 1}}})
		alterQuota(d, true)
	})
	maps.DeleteFunc(b.znodes, func(_ string, z env.Znode) bool { return !z.Exists })
	if diff := cmp.Diff(bare, slices.Sorted(maps.Keys(b.znodes))); diff != "" {
		t.Errorf("deletions have left znodes behind: %s", diff)
	}
}

func TestTheTreeIsTheImageAndEachPrefixIsSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newBench(t)
		t.Repeat(map[string]func(*rapid.T){
			"commit": func(t *rapid.T) { b.commit(anyDecision(t)) },
			"die halfway": func(t *rapid.T) {
				steps := b.decide(anyDecision(t))
				b.write(steps[:rapid.IntRange(0, len(steps)).Draw(t, "written")]...)
				found := b.mustLoad()
				for _, p := range found.View().Partitions {
					if slices.ContainsFunc(p.ISR, func(id int32) bool { return !found.Live(kafka.BrokerID(id)) }) {
						t.Fatalf("a fenced broker is in sync: %+v", p)
					}
				}
				b.takeOver()
			},
			"": func(t *rapid.T) {
				found := b.mustLoad()
				want, _ := b.scribe.image.Snapshot()
				got, _ := found.Finish(0).Snapshot()
				noISR := strings.NewReplacer(`"isr":null`, `"isr":[]`)
				if diff := cmp.Diff(noISR.Replace(string(want)), noISR.Replace(string(got))); diff != "" || len(found.sweeping) > 0 {
					t.Fatalf("%d steps are left to sweep; -decided +loaded:\n%s", len(found.sweeping), diff)
				}
				for _, p := range found.View().Partitions {
					if p.Epoch == 0 {
						t.Fatalf("a partition has no state: %+v", p)
					}
				}
			},
		})
	})
}

func TestOnlyTheLatestDeletionsKeepTheirProof(t *testing.T) {
	s := &scribe{}
	var created, removed []string
	for range metadata.MaxRemovals + 2 {
		for _, w := range s.bury(kafka.UUID{1}).writes {
			if w.Op == env.CreateZnode {
				created = append(created, w.Path)
			} else {
				removed = append(removed, w.Path)
			}
		}
	}
	if diff := cmp.Diff(created[:2], removed, cmpopts.EquateEmpty()); diff != "" || !slices.IsSorted(created) {
		t.Errorf("the names must sort, and the oldest go: %s", diff)
	}
}

func TestADamagedZnodeIsNamed(t *testing.T) {
	b := newBench(t)
	b.commit(creation("a", 2, 2))
	b.commit(func(d *controller.Decision) { d.AllocateProducerIDs() })
	whole := b.znodes
	for _, path := range []string{featuresPath, producerIDsPath, "/odradek/brokers/1", "/brokers/topics/a", "/config/topics/a", statePath("a", 0)} {
		for _, data := range []string{"", "{", "[]"} {
			b.znodes = maps.Clone(whole)
			b.write(step{writes: []env.ZnodeWrite{set(path, []byte(data))}})
			if _, err := b.load(); err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s set to %q: got %v", path, data, err)
			}
		}
	}
	for index := range int32(2) {
		b.znodes = maps.Clone(whole)
		state := statePath("a", index)
		b.write(step{writes: []env.ZnodeWrite{remove(state), remove(path.Dir(state))}})
		if _, err := b.load(); err == nil || !strings.Contains(err.Error(), state) {
			t.Errorf("without %s: got %v", state, err)
		}
	}
}

func TestACopiedTreeGivesOutNoProducerIDAgain(t *testing.T) {
	b := newBench(t)
	b.commit(func(d *controller.Decision) { d.AllocateProducerIDs() })
	b.write(step{writes: []env.ZnodeWrite{remove(producerIDsPath), create(producerIDsPath, b.znodes[producerIDsPath].Data)}})
	if got, want := b.mustLoad().NextProducerID, b.scribe.image.NextProducerID; got != want {
		t.Errorf("the next id is %d, want %d", got, want)
	}
}

func TestATopicOfAnOldToolIsPassedOverAndKeepsItsName(t *testing.T) {
	b := newBench(t)
	b.write(step{writes: []env.ZnodeWrite{create("/brokers/topics/old", []byte(`{"version":1,"partitions":{"0":[0]}}`))}})
	b.takeOver()
	d := controller.Decide(b.scribe.image, b.random)
	creation("old", 1, 1)(d)
	if _, _, err := b.scribe.transcribe(d.Records); kafka.AsError(err, kafka.None) == nil || b.scribe.image.Topic("old") != nil {
		t.Errorf("creating it again: got %v", err)
	}
}
