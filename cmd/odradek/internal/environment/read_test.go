package environment

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/node/config"
)

func TestVariablesBecomeSettingsAsInKafkasImage(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "creds"), []byte("changeit\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		environ, want, notices []string
		file                   []config.Property
	}{
		"separators": {
			environ: []string{"KAFKA_LISTENER_NAME_SASL__SSL_SCRAM___SHA___512_SASL_JAAS_CONFIG=a=b"},
			want:    []string{"listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=a=b"},
			notices: []string{"settings from the environment: KAFKA_LISTENER_NAME_SASL__SSL_SCRAM___SHA___512_SASL_JAAS_CONFIG"},
		},
		"other programs' alone are not worth a word": {
			environ: []string{"KAFKA_HOME=/opt", "KAFKA_BROKERS=a:1", "KAFKA_BOOTSTRAP_SERVERS=a:1", "KAFKA_HEAP_OPTS=-Xmx1G", "KAFKA_=", "NODE_ID=2", "CLUSTER_ID="},
		},
		"over a file": {
			environ: []string{"KAFKA_NODE_ID=2", "KAFKA_HOME=/opt", "KAFKA_OPTS=", "KAFKA_NUM_PARTITION=3"},
			file:    []config.Property{{Key: "node.id", Value: "1"}},
			want:    []string{"node.id=2", "num.partition=3"},
			notices: []string{"KAFKA_NODE_ID replaces the file's node.id", "settings from the environment: KAFKA_NODE_ID", "ignored, as they name no setting: KAFKA_HOME"},
		},
		"listeners follow the advertised": {
			environ: []string{"KAFKA_ADVERTISED_LISTENERS=A://kafka:1,B://[::1]:2"},
			want:    []string{"advertised.listeners=A://kafka:1,B://[::1]:2", "listeners=A://:1,B://:2"},
			notices: []string{"settings from the environment: KAFKA_ADVERTISED_LISTENERS"},
		},
		"unless the file has them": {
			environ: []string{"KAFKA_ADVERTISED_LISTENERS=A://kafka:1"},
			file:    []config.Property{{Key: "listeners", Value: "A://localhost:1"}},
			want:    []string{"advertised.listeners=A://kafka:1"},
			notices: []string{"settings from the environment: KAFKA_ADVERTISED_LISTENERS"},
		},
		"secrets": {
			environ: []string{"KAFKA_SSL_KEYSTORE_FILENAME=node.jks", "KAFKA_SSL_KEY_CREDENTIALS=creds"},
			want:    []string{"ssl.keystore.location=" + filepath.Join(dir, "node.jks"), "ssl.key.password=changeit"},
			notices: []string{"settings from the environment: KAFKA_SSL_KEYSTORE_FILENAME, KAFKA_SSL_KEY_CREDENTIALS"},
		},
		"what cannot be had": {
			environ: []string{"CLUSTER_ID=a b", "KAFKA_OPTS=-Djava.security.auth.login.config=jaas.conf"},
			notices: []string{
				"CLUSTER_ID is ignored: a cluster id is 1 to 64 letters, digits, dashes, underscores and dots",
				"KAFKA_OPTS names a JAAS file, which is not read; give each listener its sasl.jaas.config",
			},
		},
	} {
		s, err := read(c.environ, c.file, dir)
		var got, notices []string
		for _, p := range s.Properties {
			got = append(got, p.Key+"="+p.Value)
		}
		for _, notice := range s.Notices {
			notices = append(notices, notice.Text)
		}
		if diff := cmp.Diff(c.want, got) + cmp.Diff(c.notices, notices); diff != "" || err != nil || s.ClusterID != "" {
			t.Errorf("%s: %v, the id %q\n%s", name, err, s.ClusterID, diff)
		}
	}
}

func TestAPasswordIsReadAsWindowsSavesIt(t *testing.T) {
	for _, saved := range []string{"\ufeffpw\r\n", "\xff\xfep\x00w\x00\r\x00\n\x00"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "key"), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := read([]string{"KAFKA_SSL_KEY_CREDENTIALS=key"}, nil, dir)
		if err != nil || len(s.Properties) != 1 || s.Properties[0].Value != "pw" {
			t.Errorf("%q: got %v and %v", saved, s.Properties, err)
		}
	}
}

func TestAPasswordInPlaceOfItsFileIsNotCited(t *testing.T) {
	_, err := read([]string{"KAFKA_SSL_KEY_CREDENTIALS=hunter2"}, nil, t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "must name a file") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
