package schemas

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"odradek/node/config"
	"odradek/realio/cluster"
	"odradek/scenarios/internal/rig"
)

// patience bounds every wait. Only a failing test waits it out.
const patience = time.Minute

func startCluster(t *testing.T, nodes int, properties ...string) *cluster.Cluster {
	t.Helper()
	o := cluster.Options{Nodes: nodes, Dir: t.TempDir(), Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))}
	for _, property := range properties {
		key, value, _ := strings.Cut(property, "=")
		o.Overrides = append(o.Overrides, config.Property{Key: key, Value: value})
	}
	c, err := cluster.Start(bounded(t), o)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, c.Close()) })
	return c
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func connect(t *testing.T, url string, options ...sr.ClientOpt) *sr.Client {
	t.Helper()
	client, err := sr.NewClient(append([]sr.ClientOpt{sr.URLs(url), sr.HTTPClient(patientClient())}, options...)...)
	rig.Must(t, err)
	return client
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// refused requires one of Confluent's codes, and words in its message.
func refused(t *testing.T, err error, code int, words string) {
	t.Helper()
	if refusal, ok := errors.AsType[*sr.ResponseError](err); !ok || refusal.ErrorCode != code || !strings.Contains(refusal.Message, words) {
		t.Errorf("got %#v, want the code %d with %q", err, code, words)
	}
}

func record(name string, fields ...string) sr.Schema {
	return sr.Schema{Schema: fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))}
}

func register(t *testing.T, client *sr.Client, subject string, s sr.Schema) int {
	t.Helper()
	id, err := client.RegisterSchema(t.Context(), subject, s, -1, -1)
	rig.Must(t, err)
	return id
}

func TestAllNodesTakeWritesAtOnceAndAgreeOnIDs(t *testing.T) {
	t.Parallel()
	const each = 15
	c := startCluster(t, 3)
	var writers sync.WaitGroup
	ids := make([][2 * each]int, 6)
	for w := range ids {
		client := connect(t, c.URLs()[w%3])
		writers.Go(func() {
			for i := range ids[w] {
				name := fmt.Sprint("Shared", i)
				if i%2 == 1 {
					name = fmt.Sprintf("Own%d_%d", w, i)
				}
				var err error
				if ids[w][i], err = client.RegisterSchema(t.Context(), name, record(name), -1, -1); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	for _, url := range c.URLs() {
		all, err := connect(t, url).AllSchemas(t.Context())
		rig.Must(t, err)
		byName, distinct := map[string]int{}, map[int]bool{}
		for _, s := range all {
			byName[s.Subject], distinct[s.ID] = s.ID, true
		}
		same(t, [2]int{each * (1 + len(ids)), each * (1 + len(ids))}, [2]int{len(all), len(distinct)})
		for w := range ids {
			for i := 0; i < 2*each; i += 2 {
				same(t, [2]int{byName[fmt.Sprint("Shared", i)], byName[fmt.Sprintf("Own%d_%d", w, i+1)]}, [2]int(ids[w][i:]))
			}
		}
	}
}

func TestTheRegistryOutlastsItsLeaderAndARestart(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 3, "broker.session.timeout.ms=2000", "broker.heartbeat.interval.ms=200", "http.request.timeout.ms=50000")
	first := register(t, connect(t, c.URLs()[0]), "a", record("A"))
	topics, err := kadm.NewClient(rig.Client(t, c.Bootstrap())).ListTopics(t.Context(), "_schemas")
	rig.Must(t, err)
	partition := topics["_schemas"].Partitions[0]
	leader := int(partition.Leader)
	same(t, [2]int{1, 3}, [2]int{len(topics["_schemas"].Partitions), len(partition.Replicas)})

	rig.Must(t, c.StopNode(leader))
	same(t, first+1, register(t, connect(t, c.URLs()[leader%3]), "b", record("B")))
	rig.Must(t, c.StartNode(bounded(t), leader))
	got, err := connect(t, c.URLs()[leader-1]).SchemaByID(t.Context(), first+1)
	rig.Must(t, err)
	same(t, record("B"), got)
}

func TestTheTopicIsConfluentsBothWays(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 1)
	client := connect(t, c.Registry())
	register(t, client, "ours", sr.Schema{Schema: `"int"`})

	// As a mirror would copy them from another registry, in a transaction that fails and one that does not.
	copier := rig.Client(t, c.Bootstrap(), kgo.TransactionalID("copier"), kgo.DefaultProduceTopic("_schemas"))
	for id, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		rig.Must(t, copier.BeginTransaction())
		rig.Must(t, copier.ProduceSync(t.Context(), kgo.KeyStringRecord("stray", "bytes"), kgo.KeyStringRecord(
			fmt.Sprintf(`{"keytype":"SCHEMA","subject":"theirs%d","version":1,"magic":1}`, id),
			fmt.Sprintf(`{"subject":"theirs%d","version":1,"id":%d,"schema":"\"long\"","deleted":false}`, id, 50-10*id))).FirstErr())
		rig.Must(t, copier.EndTransaction(t.Context(), end))
	}
	same(t, 41, register(t, client, "ours", sr.Schema{Schema: `["int","null"]`}))
	subjects, err := client.Subjects(t.Context())
	rig.Must(t, err)
	same(t, []string{"ours", "theirs1"}, subjects)

	stored := rig.Client(t, c.Bootstrap(), kgo.ConsumeTopics("_schemas")).PollRecords(bounded(t), 1).Records()[0]
	same(t, `{"keytype":"SCHEMA","subject":"ours","version":1,"magic":1}`, string(stored.Key))
	same(t, `{"subject":"ours","version":1,"id":1,"schema":"\"int\"","deleted":false}`, string(stored.Value))
}

func TestATopicThatCouldForgetIsRefusedAndOneThatIsDeletedIsForgotten(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 1)
	client, admin := connect(t, c.Registry()), kadm.NewClient(rig.Client(t, c.Bootstrap()))
	register(t, client, "a", record("A"))
	_, err := admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("delete")}}, "_schemas")
	rig.Must(t, err)
	_, err = client.Subjects(t.Context())
	refused(t, err, 50001, "cleanup.policy=compact")

	_, err = admin.DeleteTopic(t.Context(), "_schemas")
	rig.Must(t, err)
	_, err = client.SchemaByID(t.Context(), 1)
	refused(t, err, 40403, "not found")
}

func TestASchemaIsServedByItsIDWithoutALeader(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 2, "schemas.topic.replication.factor=1", "http.request.timeout.ms=2000")
	_, err := kadm.NewClient(rig.Client(t, c.Bootstrap())).CreateTopic(t.Context(), -1, -1, nil, "_schemas")
	rig.Must(t, err)
	topics, err := kadm.NewClient(rig.Client(t, c.Addresses()[0])).ListTopics(t.Context(), "_schemas")
	rig.Must(t, err)
	leader := int(topics["_schemas"].Partitions[0].Leader)
	client := connect(t, c.URLs()[leader%2])
	id := register(t, client, "a", record("A"))

	rig.Must(t, c.StopNode(leader))
	got, err := client.SchemaByID(t.Context(), id)
	rig.Must(t, err)
	same(t, record("A"), got)
	_, err = client.SchemaByID(t.Context(), id+1)
	refused(t, err, 50002, "_schemas")
}
