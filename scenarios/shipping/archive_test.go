//go:build peers && long

package shipping

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

func TestAnUnpackedArchive(t *testing.T) {
	dist, name := t.TempDir(), "odradek-test-"+runtime.GOOS+"-"+runtime.GOARCH
	build(t, checkout, "make", "dist", "DIST="+dist, "VERSION=test", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	build(t, dist, "tar", "-xzf", name+".tar.gz")
	home := filepath.Join(dist, name)
	bin, sample := filepath.Join(home, "bin"), filepath.Join(home, "config/server.properties")

	t.Run("has its files", func(t *testing.T) {
		for _, file := range []string{"../SHA256SUMS", "config/odradek.service", "completions/_odradek", "completions/odradek.fish", "docs/install.md"} {
			if info, err := os.Stat(filepath.Join(home, file)); err != nil || info.Size() == 0 {
				t.Errorf("%s is missing or empty: %v", file, err)
			}
		}
		newUser(t, bin).run("source '" + home + "/completions/odradek.bash' && complete -p odradek")
		if runtime.GOOS == "linux" {
			binary, err := elf.Open(filepath.Join(bin, "odradek"))
			rig.Must(t, err)
			defer binary.Close() //nolint:errcheck // it was only read
			if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
				t.Error("the binary is not static")
			}
		}
	})
	t.Run("runs the first screen", func(t *testing.T) { follow(t, bin, filepath.Join(home, "README.md"), sample) })
	t.Run("runs Kafka's scripts", func(t *testing.T) { useScripts(newUser(t, bin), sample) })
}

func useScripts(u user, properties string) {
	id := strings.TrimSpace(u.run("kafka-storage.sh random-uuid"))
	u.run("kafka-storage.sh format --standalone -t " + id + " -c '" + properties + "'")
	u.serve("kafka-server-start.sh '" + properties + "' --override listeners=PLAINTEXT://localhost:9092 --override group.initial.rebalance.delay.ms=0")
	const at = " --bootstrap-server localhost:9092 "
	for _, step := range [][2]string{
		{"kafka-topics.sh" + at + "--create --topic events", "Created topic events."},
		{"cat data/meta.properties", "cluster.id=" + id},
		{"echo hello | kafka-console-producer.sh" + at + "--topic events", ""},
		{"kafka-console-consumer.sh" + at + "--topic events --from-beginning --max-messages 1 --group readers", "hello"},
		{"kafka-consumer-groups.sh" + at + "--list", "readers"},
		{"kafka-configs.sh" + at + "--describe --topic events --all", "retention.ms=604800000"},
		{"kafka-reassign-partitions.sh" + at + "--list", "No partition reassignments found."},
		{"kafka-leader-election.sh" + at + "--election-type preferred --all-topic-partitions", ""},
		{"kafka-transactions.sh" + at + "list", "TransactionalId"},
		{"kafka-dump-log.sh --print-data-log --files data/events-0/*.log", "payload: hello"},
		{"kafka-acls.sh --help", "--allow-principal"},
		{"connect-mirror-maker.sh --help", "--clusters"},
		{"kafka-server-start.sh -daemon server.properties 2>&1; echo $?", "nohup and &\n2\n"},
	} {
		if said := u.run(step[0]); !strings.Contains(said, step[1]) {
			u.t.Errorf("%s has said %q, want %q", step[0], said, step[1])
		}
	}
}
