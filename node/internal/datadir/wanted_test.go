package datadir

import (
	"strings"
	"testing"

	"odradek/node/config"
)

func TestOnlyANodeThatFoundsAloneTakesTheWantedClusterID(t *testing.T) {
	const note = "/a/" + config.WantedClusterIDFile
	const voter = "controller.listener.names=C\nlisteners=PLAINTEXT://h:1,C://h:2\ncontroller.quorum.voters=1@h:2"
	for name, c := range map[string]struct {
		properties string
		content    files
		want       string
	}{
		"a new node":        {want: "given"},
		"a formatted one":   {content: files{note: "noted\n"}, want: "noted"},
		"one that has run":  {content: files{note: "noted\n", "/a/meta.properties": meta("old", "1", ours)}, want: "old"},
		"one that has died": {content: files{"/a/" + metadataName + "/raft.wal": ""}},
		"the only voter":    {properties: voter, want: "given"},
		"one of three":      {properties: voter + ",2@h:3,3@h:4", content: files{note: "noted"}},
		"one on ZooKeeper":  {properties: "zookeeper.connect=h:1"},
	} {
		properties, err := config.ParseProperties(name, []byte("log.dirs=/a\n"+c.properties))
		if err != nil {
			t.Fatal(err)
		}
		settings, _, err := config.Load(config.Host{Cores: 1, Name: "h", WantedClusterID: "given"}, properties)
		if err != nil {
			t.Fatal(err)
		}
		e, _ := newEnv(t, c.content)
		if layout, err := Claim(e, settings); err != nil || layout.ClusterID != c.want {
			t.Errorf("%s: got %+v and %v, want the id %q", name, layout, err, c.want)
		}
	}
}

func TestADamagedWishIsRefused(t *testing.T) {
	e, _ := newEnv(t, files{"/new/a/" + config.WantedClusterIDFile: "a\nnode.id=2"})
	if _, err := Claim(e, twoDirs(t)); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
}
