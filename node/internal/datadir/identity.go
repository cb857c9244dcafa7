package datadir

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/wholefile"
)

const (
	identityName     = "meta.properties"
	maxIdentityBytes = 64 << 10
	// formatKey is the version of the directory's layout. Apache Kafka writes no
	// such key, which is how its directories are told from ours.
	formatKey = "odradek.format"
	format    = "1"
	// storeKey is absent where the metadata is in Raft.
	storeKey       = "odradek.store"
	zooKeeperStore = "zookeeper"
)

// An identity is what meta.properties says of a directory.
type identity struct {
	cluster   string
	node      kafka.BrokerID
	directory kafka.UUID
	zooKeeper bool
}

func (id identity) write(disk env.Disk, dir string) error {
	text := fmt.Sprintf("version=1\ncluster.id=%s\nnode.id=%d\ndirectory.id=%s\n%s=%s\n",
		id.cluster, id.node, id.directory, formatKey, format)
	if id.zooKeeper {
		text += storeKey + "=" + zooKeeperStore + "\n"
	}
	return wholefile.Replace(disk, path.Join(dir, identityName), []byte(text))
}

func readIdentity(disk env.Disk, dir string) (identity, error) {
	name := path.Join(dir, identityName)
	data, err := wholefile.Read(disk, name, maxIdentityBytes)
	if err != nil {
		return identity{}, err
	}
	properties, err := config.ParseProperties(name, data)
	if err != nil {
		return identity{}, err
	}
	values := map[string]string{}
	for _, p := range properties {
		values[p.Key] = strings.TrimSpace(p.Value)
	}
	switch found := values[formatKey]; {
	case found == "" && values["version"] != "":
		return identity{}, fmt.Errorf("%s belongs to Apache Kafka; give log.dirs an empty directory, which needs no formatting", dir)
	case found != "" && found != format:
		return identity{}, fmt.Errorf("%s has format %q and this release reads %s; run a newer one", dir, found, format)
	}
	node, nodeErr := strconv.ParseInt(values["node.id"], 10, 32)
	directory, directoryErr := kafka.ParseUUID(values["directory.id"])
	if values[formatKey] == "" || values["cluster.id"] == "" || nodeErr != nil || directoryErr != nil {
		return identity{}, fmt.Errorf("%s is damaged: it needs cluster.id, node.id, directory.id and %s", name, formatKey)
	}
	return identity{values["cluster.id"], kafka.BrokerID(node), directory, values[storeKey] == zooKeeperStore}, nil
}
