package formats

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/scenarios/internal/rig"
)

var keep = flag.String("keep", "", "write new fixtures, whose names begin with this")

// A fixture is a zip of these. The last is only in one whose name says so.
const (
	inventoryFile = "inventory.txt"
	dataDir       = "data"
	zooKeeperDir  = "zookeeper"
)

// forEver keeps time from taking anything, however old a fixture is.
var forEver = []string{
	"log.retention.ms=-1", "offsets.retention.minutes=2147483647", "transactional.id.expiration.ms=2147483647",
	"transaction.remove.expired.transaction.cleanup.interval.ms=2147483647",
}

// prepare returns a node that keeps its data in dir, and starts a ZooKeeper there if the name asks for one.
func prepare(t *testing.T, name, dir string) (k keeper, ensemble *rig.Ensemble) {
	registry, err := rig.FreeAddress()
	rig.Must(t, err)
	properties := append([]string{
		"log.dirs=" + dataDir, "http.listener=" + registry, rig.Authorizer, "super.users=User:ANONYMOUS", "log.cleaner.backoff.ms=50",
		"offsets.topic.num.partitions=1", "transaction.state.log.num.partitions=1", "group.initial.rebalance.delay.ms=0",
	}, forEver...)
	if strings.Contains(name, zooKeeperDir) {
		rig.Need(t, rig.ZooKeeper)
		rig.Must(t, os.MkdirAll(filepath.Join(dir, zooKeeperDir), 0o755))
		ensemble, err = rig.NewEnsemble(t.TempDir(), 1, "dataDir="+filepath.Join(dir, zooKeeperDir), "preAllocSize=64")
		rig.Must(t, err)
		t.Cleanup(ensemble.Kill)
		rig.Must(t, ensemble.Start())
		properties = append(properties, "zookeeper.connect="+ensemble.Addresses())
	}
	node, err := rig.NewNode(dir, properties...)
	rig.Must(t, err)
	t.Cleanup(node.Kill)
	return keeper{t, node, registry}, ensemble
}

func TestKeep(t *testing.T) {
	if *keep == "" {
		t.Skip("only -keep asks for it")
	}
	for _, kind := range []string{"stopped", "killed", zooKeeperDir} {
		dir := t.TempDir()
		k, ensemble := prepare(t, kind, dir)
		rig.Must(t, k.node.Start())
		k.furnish()
		rig.Must(t, os.WriteFile(filepath.Join(dir, inventoryFile), []byte(k.inventory()), 0o644))
		if kind == "killed" {
			k.node.Kill()
		}
		if rig.Must(t, k.node.Stop()); ensemble != nil {
			ensemble.Kill()
		}
		rig.Must(t, errors.Join(os.Remove(k.node.Properties), os.RemoveAll(filepath.Join(dir, dataDir, "__odradek_ballast"))))
		file, err := os.OpenFile(filepath.Join("testdata", *keep+"-"+kind+".zip"), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
		rig.Must(t, err)
		archive := zip.NewWriter(file)
		rig.Must(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))
	}
}

func unpack(t *testing.T, path string) string {
	archive, err := zip.OpenReader(path)
	rig.Must(t, err)
	dir := t.TempDir()
	rig.Must(t, errors.Join(os.CopyFS(dir, archive), archive.Close()))
	return dir
}

func TestEveryFixtureOpensWholeAndGoesOn(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.zip")
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			dir := unpack(t, path)
			want, err := os.ReadFile(filepath.Join(dir, inventoryFile))
			rig.Must(t, err)
			k, _ := prepare(t, path, dir)
			for range 2 { // the second start reads what this release has made of it
				rig.Must(t, k.node.Start())
				if diff := cmp.Diff(string(want), k.inventory()); diff != "" {
					t.Fatalf("-want +got:\n%s\n%s", diff, k.node.Log())
				}
				rig.Must(t, k.node.Stop())
			}
			rig.Must(t, k.node.Start())
			before := len(k.records("orders"))
			if k.write(rig.Client(t, k.node.Address), "orders", "a=3"); len(k.records("orders")) != before+1 {
				t.Error("a new record is not stored")
			}
			if log := k.node.Log(); strings.Contains(log, "level=ERROR") {
				t.Error(log)
			}
		})
	}
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	rig.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	for file, versions := range map[string][2]string{
		"meta.properties":             {"odradek.format=1", "odradek.format=9"},
		"__odradek_metadata/raft.wal": {"odradek raft\n\x02", "odradek raft\n\x09"},
	} {
		dir := unpack(t, "testdata/1-stopped.zip")
		path := filepath.Join(dir, dataDir, file)
		data, err := os.ReadFile(path)
		rig.Must(t, errors.Join(err, os.WriteFile(path, bytes.Replace(data, []byte(versions[0]), []byte(versions[1]), 1), 0o644)))
		before := contents(t, filepath.Join(dir, dataDir))
		k, _ := prepare(t, "", dir)
		if err := k.node.Start(); err == nil || !strings.Contains(err.Error(), "run a newer one") {
			t.Errorf("%s: got %v", file, err)
		}
		if diff := cmp.Diff(before, contents(t, filepath.Join(dir, dataDir))); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
	}
}
