package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"go.uber.org/multierr"

	"odradek/node/config"
	"odradek/node/env"
)

const host = "127.0.0.1"

// ownKeys are the settings that make the nodes one cluster and keep them apart.
var ownKeys = []string{
	"node.id", "broker.id", "process.roles", "log.dirs", "log.dir", "metadata.log.dir",
	"listeners", "advertised.listeners", "listener.security.protocol.map", "inter.broker.listener.name", "http.listener",
	"controller.listener.names", "controller.quorum.voters", "controller.quorum.bootstrap.servers",
}

// votersAmong is odd, as an even number survives no more failures than one less.
func votersAmong(nodes int) int {
	if nodes < 3 {
		return 1
	}
	return 3
}

// plan gives each node its ports, its settings and its directory.
func plan(o Options) ([]*node, error) {
	for _, p := range o.Overrides {
		if slices.Contains(ownKeys, p.Key) {
			return nil, fmt.Errorf("%s cannot be overridden, as the cluster sets it for each node", p.Key)
		}
	}
	found, err := findAddresses(slices.Concat(ports(o.FirstPort, o.Nodes), ports(o.FirstHTTPPort, o.Nodes), ports(0, votersAmong(o.Nodes))))
	if err != nil {
		return nil, err
	}
	addresses, http, voters := found[:o.Nodes], found[o.Nodes:2*o.Nodes], found[2*o.Nodes:]
	nodes := make([]*node, o.Nodes)
	for i := range nodes {
		id := i + 1
		given := slices.DeleteFunc(properties(o, id, addresses[i], http[i], voters), func(own config.Property) bool {
			return slices.ContainsFunc(o.Overrides, func(p config.Property) bool { return p.Key == own.Key })
		})
		settings, notices, err := config.Load(config.Host{Cores: runtime.GOMAXPROCS(0), Name: host}, append(given, o.Overrides...))
		for _, notice := range notices {
			if notice.Warning && id == 1 { // the others' are the same
				o.Log.Warn(notice.Text)
			}
		}
		if err != nil {
			return nil, err
		}
		nodes[i] = &node{id: id, address: addresses[i], settings: settings, log: o.Log.With("node", id)}
		if id <= votersAmong(o.Nodes) {
			nodes[i].voter = voters[i]
		}
	}
	return nodes, makeDirs(o)
}

func properties(o Options, id int, address, http string, controllers []string) (given []config.Property) {
	var voters []string
	for i, controller := range controllers {
		voters = append(voters, fmt.Sprintf("%d@%s", i+1, controller))
	}
	roles, listeners := "broker", "PLAINTEXT://"+address
	if id <= len(controllers) {
		roles, listeners = "broker,controller", listeners+",CONTROLLER://"+controllers[id-1]
	}
	quorum := [][2]string{{"process.roles", roles}, {"controller.listener.names", "CONTROLLER"}, {"controller.quorum.voters", strings.Join(voters, ",")}}
	if slices.ContainsFunc(o.Overrides, func(p config.Property) bool { return p.Key == "zookeeper.connect" && p.Value != "" }) {
		quorum, listeners = nil, "PLAINTEXT://"+address
	}
	replicas := min(o.Nodes, 3)
	for _, pair := range append(quorum, [][2]string{
		{"node.id", strconv.Itoa(id)},
		{"listeners", listeners},
		{"http.listener", http},
		{"log.dirs", dirOf(o, id)},
		{"default.replication.factor", strconv.Itoa(replicas)},
		{"min.insync.replicas", strconv.Itoa(max(replicas-1, 1))},
		{"controlled.shutdown.enable", "false"},          // when all stop together, none can take over
		{"leader.imbalance.check.interval.seconds", "5"}, // and the last to stop would lead everything for minutes
	}...) {
		given = append(given, config.Property{Key: pair[0], Value: pair[1], Origin: "the cluster"})
	}
	return given
}

// ports counts on from the first. After 0, which is any, all are 0.
func ports(first, count int) []int {
	all := make([]int, count)
	for i := 0; first != 0 && i < count; i++ {
		all[i] = first + i
	}
	return all
}

// findAddresses returns a free one for each port.
func findAddresses(ports []int) (addresses []string, err error) {
	for _, port := range ports {
		address := net.JoinHostPort(host, strconv.Itoa(port))
		listener, refusal := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
		if errors.Is(refusal, syscall.EADDRINUSE) {
			return nil, fmt.Errorf("cannot listen on %s: %w", address, env.ErrAddressInUse)
		} else if refusal != nil {
			return nil, refusal
		}
		defer multierr.AppendInvoke(&err, multierr.Close(listener)) // only then, so that no port is drawn twice
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

func dirOf(o Options, id int) string { return filepath.Join(o.Dir, "node-"+strconv.Itoa(id)) }

// makeDirs refuses data that needs a node which would be missing, or other voters.
func makeDirs(o Options) error {
	if strings.Contains(o.Dir, ",") {
		return fmt.Errorf("%s has a comma, which log.dirs would take for two directories", o.Dir)
	}
	entries, err := os.ReadDir(o.Dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	before := 0
	for _, entry := range entries {
		if number, ours := strings.CutPrefix(entry.Name(), "node-"); ours && entry.IsDir() {
			id, _ := strconv.Atoi(number) // 0 for a name that is not ours after all
			before = max(before, id)
		}
	}
	if before > o.Nodes || before > 0 && votersAmong(before) != votersAmong(o.Nodes) {
		return fmt.Errorf("%s holds a cluster of %d, which cannot start as one of %d", o.Dir, before, o.Nodes)
	}
	for id := o.Nodes; id > 0; id-- {
		if err := os.MkdirAll(dirOf(o, id), 0o750); err != nil {
			return err
		}
	}
	return nil
}
