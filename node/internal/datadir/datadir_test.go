package datadir

import (
	"log/slog"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wholefile"
)

type files = map[string]string

func newEnv(t *testing.T, content files) (*env.Env, *disksim.Disk) {
	t.Helper()
	disk := disksim.New(rand.NewPCG(1, 2))
	for name, text := range content {
		if disk.MkdirAll(path.Dir(name)) != nil || wholefile.Replace(disk, name, []byte(text)) != nil {
			t.Fatalf("cannot write %s", name)
		}
	}
	return &env.Env{Disk: disk, Random: rand.NewPCG(3, 4), Log: slog.New(slog.DiscardHandler)}, disk
}

func twoDirs(t *testing.T) *config.Server {
	t.Helper()
	settings, _, err := config.Load(config.Host{Cores: 1, Name: "host"}, []config.Property{{Key: "log.dirs", Value: "/new/a,/b"}})
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func meta(cluster, node, more string) string {
	return "version=1\ncluster.id=" + cluster + "\nnode.id=" + node + "\ndirectory.id=AAAAAAAAAAEAAAAAAAAAAA\n" + more
}

const ours = formatKey + "=1\n"

func TestADirectoryThatIsNotOursIsRefusedUntouched(t *testing.T) {
	for want, content := range map[string]files{
		"/b belongs to Apache Kafka":             {"/b/meta.properties": meta("c", "1", "")},
		"/b belongs to node 2, but node.id is 1": {"/b/meta.properties": meta("c", "2", ours)},
		"/b belongs to cluster d, but /new/a to cluster c": {
			"/new/a/meta.properties": meta("c", "1", ours), "/b/meta.properties": meta("d", "1", ours),
		},
		"the metadata is in /b, not in /new/a":     {"/b/meta.properties": meta("c", "1", ours), "/b/" + metadataName + "/raft.wal": ""},
		`/b has format "2"`:                        {"/b/meta.properties": meta("c", "1", formatKey+"=2")},
		"/b/meta.properties is damaged":            {"/b/meta.properties": ""},
		"/b holds orders-0 but no meta.properties": {"/b/orders-0/00.log": "records"},
		"their metadata is not in /new/a":          {"/b/meta.properties": meta("c", "1", ours), "/b/orders-0/00.log": "records"},
	} {
		e, disk := newEnv(t, content)
		if _, err := Claim(e, twoDirs(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if len(disk.Files()) != len(content) {
			t.Errorf("%s: left %v", want, slices.Sorted(maps.Keys(disk.Files())))
		}
	}
}

func TestFormattingSurvivesAPowerCutAtAnyCall(t *testing.T) {
	for calls, crashed := 0, true; crashed; calls++ {
		e, disk := newEnv(t, files{"/b/backup-2024/notes": "no partition"})
		if disk.SyncNow("/", "/b") != nil {
			t.Fatal("cannot sync")
		}
		join := func() (*Layout, error) {
			layout, err := Claim(e, twoDirs(t))
			if err == nil {
				err = layout.Join(e, "c")
			}
			return layout, err
		}
		var first *Layout
		crashed = disk.CrashAfter(calls, func() { first, _ = join() })
		disk.PowerCut()
		second, err := join()
		if err != nil || !crashed && !cmp.Equal(first.LogDirs, second.LogDirs) {
			t.Fatalf("after %d calls: %+v became %+v, %v", calls, first, second, err)
		}
	}
}

func TestAShutdownIsCleanOnlyForItsOwnLife(t *testing.T) {
	e, disk := newEnv(t, nil)
	layout, err := Claim(e, twoDirs(t))
	if err != nil {
		t.Fatal(err)
	}
	const stored = "version=1\nbroker.epoch=4\nAQAAAAAAAAAAAAAAAAAAAA 2 30\n"
	want := []LogEnd{{kafka.UUID{1}, 2, 30}}
	if err := layout.MarkClean(disk, 4, want); err != nil || string(disk.Files()["/new/a/"+cleanName]) != stored {
		t.Fatalf("%v: %q", err, disk.Files())
	}
	disk.PowerCut()
	if got, clean := layout.Clean(disk, 4); !clean || !cmp.Equal(got, want) {
		t.Errorf("clean is %v, with %v", clean, got)
	}
	for _, mark := range []string{"", strings.Replace(stored, "=4", "=41", 1), strings.Replace(stored, "=1", "=2", 1), stored + "AQ 1 1\n", stored + "x"} {
		if err := wholefile.Write(disk, "/new/a/"+cleanName, []byte(mark)); err != nil {
			t.Fatal(err)
		}
		if _, clean := layout.Clean(disk, 4); clean {
			t.Errorf("%q passes", mark)
		}
	}
}

func TestOnlyProofOfDeletionRemovesData(t *testing.T) {
	live, deleted, unknown := kafka.UUID{1}, kafka.UUID{2}, kafka.UUID{3}
	topicID := func(id kafka.UUID) string { return "version: 0\ntopic_id: " + id.String() }
	e, disk := newEnv(t, files{
		"/new/a/meta.properties":                               meta("c", "1", ours),
		"/new/a/" + metadataName + "/raft.wal":                 "",
		"/new/a/lost+found/x":                                  "",
		"/new/a/notes-delete/x":                                "",
		"/new/a/t-9." + strings.Repeat("ab", 16) + "-delete/x": "",
		"/new/a/t-0/partition.metadata":                        topicID(live),
		"/new/a/t-1/partition.metadata":                        topicID(deleted),
		"/new/a/u-0/partition.metadata":                        topicID(unknown),
		"/new/a/v-0/00.log":                                    "no id",
	})
	settings := twoDirs(t)
	d := metadata.Empty(settings).Draft()
	for _, r := range []metadata.Record{
		{Topic: &metadata.TopicRecord{Name: "t", ID: deleted}},
		{RemoveTopic: &deleted},
		{Topic: &metadata.TopicRecord{Name: "t", ID: live, Replicas: [][]kafka.BrokerID{{1}, {1}}}},
	} {
		if err := d.Apply(r); err != nil {
			t.Fatal(err)
		}
	}
	layout, err := Claim(e, settings)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range layout.Partitions {
		if current, err := Vet(e, d.Image, f); err != nil || current != (f.String() == "t-0") {
			t.Errorf("%s: current is %v, %v", f, current, err)
		}
	}
	for _, needed := range []string{"v", "w"} {
		if err := Vacate(e, Found{kafka.TopicPartition{Topic: needed}, "/new/a"}); err != nil {
			t.Error(err)
		}
	}
	disk.Settle()

	var left []string
	for _, name := range slices.Sorted(maps.Keys(disk.Files())) {
		if rest, ok := strings.CutPrefix(name, "/new/a/"); ok && strings.Contains(rest, "/") {
			left = append(left, regexp.MustCompile(`[0-9a-f]{32}`).ReplaceAllString(path.Dir(rest), "ID"))
		}
	}
	if diff := cmp.Diff([]string{metadataName, "lost+found", "notes-delete", "t-0", "u-0", "v-0.ID-stray"}, left); diff != "" {
		t.Error(diff)
	}
}
