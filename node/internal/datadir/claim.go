package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/metadata"
)

const (
	lockName = ".lock"
	// metadataName cannot be a partition's, as it has no dash.
	metadataName = "__odradek_metadata"
)

// Layout is what a node found in its directories.
type Layout struct {
	// ClusterID is empty until the node has joined a cluster, unless it is to found one with a given id.
	ClusterID string
	// MetadataDir is where a voter keeps its files, and MetadataDirectoryID the id
	// of the directory that holds it, if that has one yet.
	MetadataDir         string
	MetadataDirectoryID kafka.UUID
	// LogDirs is set by [Layout.Join].
	LogDirs    []metadata.LogDir
	Partitions []Found

	settings *config.Server
	dirs     []*directory
	wanted   string // the cluster id that the operator asked for, if any
}

// Found is a directory that is named like a partition.
type Found struct {
	kafka.TopicPartition
	LogDir string
}

// Path is the partition's directory.
func (f Found) Path() string { return path.Join(f.LogDir, f.String()) }

// A directory is one of log.dirs, or metadata.log.dir.
type directory struct {
	path     string
	entries  []env.Entry
	identity *identity // nil while it is unformatted
}

// Claim checks that the configured directories are this node's or unused, and locks them.
func Claim(e *env.Env, cfg *config.Server) (*Layout, error) {
	dirs := []*directory{{path: cfg.MetadataLogDir}}
	for _, name := range cfg.LogDirs {
		if name != cfg.MetadataLogDir {
			dirs = append(dirs, &directory{path: name})
		}
	}
	// The first look leaves a foreign directory untouched. The second is under
	// the locks, when nobody else can be formatting.
	if _, err := inspect(e.Disk, dirs, cfg); err != nil {
		return nil, err
	}
	for _, d := range dirs {
		if err := d.lock(e.Disk); err != nil {
			return nil, err
		}
	}
	clusterID, err := inspect(e.Disk, dirs, cfg)
	if err != nil {
		return nil, err
	}

	layout := &Layout{ClusterID: clusterID, MetadataDir: path.Join(cfg.MetadataLogDir, metadataName), settings: cfg, dirs: dirs}
	for _, d := range dirs {
		if err := d.settle(e.Disk); err != nil {
			return nil, err
		}
		if slices.Contains(cfg.LogDirs, d.path) {
			layout.Partitions = append(layout.Partitions, d.partitions()...)
			d.finishDeletions(e.Disk)
		}
	}
	if id := dirs[0].identity; id != nil {
		layout.MetadataDirectoryID = id.directory
	}
	return layout, layout.heedWanted(e.Disk)
}

// Join formats the directories that are new, for the cluster whose metadata has come.
func (l *Layout) Join(e *env.Env, clusterID string) error {
	if l.ClusterID != "" && l.ClusterID != clusterID {
		return fmt.Errorf("the metadata is that of cluster %s, but %s names cluster %s", clusterID, identityName, l.ClusterID)
	}
	if l.wanted != "" && l.wanted != clusterID {
		e.Log.Warn("the cluster keeps its own id; only a lone voter takes a given one, at its first start", "cluster_id", clusterID, "given", l.wanted)
	}
	l.ClusterID = clusterID
	for _, d := range l.dirs {
		if d.identity == nil {
			d.identity = &identity{clusterID, kafka.BrokerID(l.settings.NodeID), kafka.NewUUID(e.Random), l.settings.ZooKeeper.Used()}
			if err := d.identity.write(e.Disk, d.path); err != nil {
				return err
			}
			if err := e.Disk.SyncNow(d.path); err != nil {
				return err
			}
		}
		if slices.Contains(l.settings.LogDirs, d.path) {
			l.LogDirs = append(l.LogDirs, metadata.LogDir{ID: d.identity.directory, Path: d.path})
		}
	}
	return nil
}

// inspect reads the directories, of which the first is the metadata's, and
// returns the cluster id that they agree on, if any has one.
func inspect(disk env.Disk, dirs []*directory, cfg *config.Server) (clusterID string, err error) {
	var witness *directory
	for _, d := range dirs {
		if err := d.read(disk); err != nil {
			return "", err
		}
		switch zooKeeper := cfg.ZooKeeper.Used(); {
		case zooKeeper && (d.has(metadataName) || d.identity != nil && !d.identity.zooKeeper):
			return "", fmt.Errorf("%s belongs to a cluster that keeps its metadata in Raft; remove zookeeper.connect, or give log.dirs an empty directory", d.path)
		case d.identity == nil:
			continue
		case d.identity.zooKeeper && !zooKeeper:
			return "", fmt.Errorf("%s belongs to a cluster that keeps its metadata in ZooKeeper; set zookeeper.connect, or give log.dirs an empty directory", d.path)
		case d.identity.node != kafka.BrokerID(cfg.NodeID):
			return "", fmt.Errorf("%s belongs to node %d, but node.id is %d", d.path, d.identity.node, cfg.NodeID)
		case witness != nil && d.identity.cluster != clusterID:
			return "", fmt.Errorf("%s belongs to cluster %s, but %s to cluster %s", d.path, d.identity.cluster, witness.path, clusterID)
		}
		witness, clusterID = d, d.identity.cluster
	}
	if !cfg.IsController || dirs[0].has(metadataName) {
		return clusterID, nil
	}
	if i := slices.IndexFunc(dirs, func(d *directory) bool { return d.has(metadataName) }); i >= 0 {
		return "", fmt.Errorf("the metadata is in %s, not in %s; put that first in log.dirs, or name it in metadata.log.dir", dirs[i].path, dirs[0].path)
	}
	if len(cfg.Voters) > 1 { // the others have it
		return clusterID, nil
	}
	for _, d := range dirs {
		if _, ok := someLog(disk, d.partitions()); ok {
			return "", fmt.Errorf("%s holds partitions, but their metadata is not in %s; restore it, or set metadata.log.dir to the directory that holds %s",
				d.path, dirs[0].path, metadataName)
		}
	}
	return clusterID, nil
}

func (d *directory) read(disk env.Disk) (err error) {
	if d.entries, err = disk.List(d.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot use %s for data: %w", d.path, err)
	}
	if d.has(identityName) {
		id, err := readIdentity(disk, d.path)
		d.identity = &id
		return err
	}
	if found, ok := someLog(disk, d.partitions()); ok {
		return fmt.Errorf("%s holds %s but no %s, so it is not this node's; give log.dirs an empty directory", d.path, found, identityName)
	}
	return nil
}

func (d *directory) has(name string) bool {
	return slices.ContainsFunc(d.entries, func(e env.Entry) bool { return e.Name == name })
}

func (d *directory) partitions() (found []Found) {
	for _, entry := range d.entries {
		if tp, ok := kafka.ParseTopicPartition(entry.Name); ok && entry.IsDir {
			found = append(found, Found{tp, d.path})
		}
	}
	return found
}

// someLog finds a partition's directory that has a segment, as one that only
// happens to be named like backup-2024 does not.
func someLog(disk env.Disk, found []Found) (Found, bool) {
	for _, f := range found {
		files, err := disk.List(f.Path())
		if err != nil || slices.ContainsFunc(files, func(e env.Entry) bool { return path.Ext(e.Name) == log.DataSuffix }) {
			return f, true
		}
	}
	return Found{}, false
}

func (d *directory) lock(disk env.Disk) error {
	if err := disk.MkdirAll(d.path); err != nil {
		return fmt.Errorf("cannot use %s for data: %w", d.path, err)
	}
	err := disk.Lock(path.Join(d.path, lockName))
	if errors.Is(err, env.ErrLocked) {
		return fmt.Errorf("%s is locked: another node is using it, or log.dirs names it twice", d.path)
	}
	return err
}

// settle makes the directory as it was found durable.
func (d *directory) settle(disk env.Disk) error {
	if d.identity != nil {
		return disk.SyncNow(d.path) // the last life may have died between a rename here and its sync
	}
	// Any of its parents may be new too. One that cannot be read was not made here.
	for child := d.path; path.Dir(child) != child; child = path.Dir(child) {
		if err := disk.SyncNow(path.Dir(child)); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
