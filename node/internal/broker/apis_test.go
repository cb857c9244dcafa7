package broker

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/acl"
	"odradek/node/internal/peer"
)

// tables returns the APIs of each kind of listener, in each store.
func tables(t *testing.T) map[string][]api {
	all := map[string][]api{}
	for store, properties := range map[string][]config.Property{
		"Raft":      {{Key: "listeners", Value: "IN://:1,OUT://:2,CONTROLLER://:3"}, {Key: "controller.listener.names", Value: "CONTROLLER"}},
		"ZooKeeper": {{Key: "listeners", Value: "IN://:1,OUT://:2"}, {Key: "zookeeper.connect", Value: "localhost:2181"}, {Key: "broker.id", Value: "1"}},
	} {
		settings, _, err := config.Load(config.Host{Cores: 1, Name: "localhost"}, append(properties,
			config.Property{Key: "listener.security.protocol.map", Value: "IN:PLAINTEXT,OUT:PLAINTEXT,CONTROLLER:PLAINTEXT"},
			config.Property{Key: "inter.broker.listener.name", Value: "IN"}))
		if err != nil {
			t.Fatal(err)
		}
		for _, l := range settings.Listeners {
			all[fmt.Sprint(l.Name, " on ", store)] = apisOf(l, settings)
		}
	}
	return all
}

func TestEveryAPIDeclaresItsRule(t *testing.T) {
	for where, apis := range tables(t) {
		for _, a := range apis {
			r := a.rule
			// A waiver alone takes nothing from anyone.
			if guarded := max(r.cluster, r.topics, r.groups, r.transactions) != 0 || r.screen != nil; guarded == r.public {
				t.Errorf("%s: %s (key %d) must either take some right or be public", where, a.key.Name(), a.key)
			}
			if r.public && !isLogin(a.key) && a.key != kmsg.ApiVersions {
				t.Errorf("%s: %s is public, and is no part of a login", where, a.key.Name())
			}
		}
	}
}

func TestEveryPrivateAPIIsForNodesAlone(t *testing.T) {
	served := map[peer.Key]bool{}
	for where, apis := range tables(t) {
		for _, a := range apis {
			if a.key < kmsg.Key(peer.Hello) {
				continue
			}
			if served[peer.Key(a.key)] = true; a.rule.cluster != acl.ClusterAction || a.rule.waiver != 0 {
				t.Errorf("%s: key %d does not take ClusterAction", where, a.key)
			}
		}
	}
	for key := peer.Hello; key <= peer.Schemas; key++ {
		if !served[key] {
			t.Errorf("no listener here serves key %d, so its rule is not checked", key)
		}
	}
}
