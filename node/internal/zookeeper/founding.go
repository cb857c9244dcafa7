package zookeeper

import (
	"fmt"
	"path"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// inspect begins each session: the tree must be this cluster's, or empty. It reads
// the chroot and then its parents.
func (s *Store) inspect() *request {
	reads := []env.ZnodeRead{{Children: true}}
	for parent := path.Dir(s.absolute("")); parent != "/"; parent = path.Dir(parent) {
		reads = append(reads, env.ZnodeRead{Path: string(above) + parent})
	}
	return read(func(znodes []env.Znode) error {
		var missing []env.ZnodeWrite
		for i, z := range slices.Backward(znodes) {
			if !z.Exists {
				missing = append(missing, create(reads[i].Path, nil))
			}
		}
		return s.inspected(znodes[0].Children, missing)
	}, reads...)
}

func (s *Store) inspected(top []string, missingParents []env.ZnodeWrite) error {
	has := func(w env.ZnodeWrite) bool { return slices.Contains(top, w.Path[1:]) }
	if has(create(formatPath, nil)) {
		s.request = read(s.identified, env.ZnodeRead{Path: formatPath}, env.ZnodeRead{Path: clusterIDPath})
		return nil
	}
	tree := s.newTree()
	if at := slices.IndexFunc(tree, has); at >= 0 {
		return fmt.Errorf("the tree has %s but no %s, so it belongs to Apache Kafka or to another program; end zookeeper.connect with a chroot of this cluster's own, such as /orders",
			tree[at].Path, formatPath)
	}
	if id := s.options.ClusterID; id != "" {
		return fmt.Errorf("the tree is empty, but this node's data belongs to cluster %s; check zookeeper.connect and its chroot", id)
	}
	// One multi, so that no tree is ever half ours. Whoever wins, the next inspection finds it.
	s.request = write(func(o outcome) error { return o.raced(env.ErrZnodeExists) }, append(missingParents, tree...)...)
	return nil
}

func (s *Store) newTree() []env.ZnodeWrite {
	tree := []env.ZnodeWrite{create(formatPath, marshal(formatZnode{format}))}
	for _, empty := range []string{
		path.Dir(presentPath), presentPath, topicsPath, path.Dir(topicConfigsPath), topicConfigsPath, brokerConfigsPath, groupConfigsPath,
		path.Dir(clusterIDPath), producerIDsPath, brokersPath, deletedPath, lastWritePath,
	} {
		tree = append(tree, create(empty, nil))
	}
	return append(tree,
		create(clusterIDPath, marshal(clusterZnode{"1", kafka.NewUUID(s.env.Random).String()})),
		create(featuresPath, encodeFeatures(s.options.Features)),
		create(epochPath, []byte("0")),
	)
}

func (s *Store) identified(znodes []env.Znode) error {
	found, err := unmarshal[formatZnode](formatPath, znodes[0].Data)
	if err != nil {
		return fmt.Errorf("%w; if that is another cluster's chroot, give this one a chroot too", err)
	}
	if found.Format != format {
		return fmt.Errorf("the tree has format %d and this release reads %d; run a newer one", found.Format, format)
	}
	cluster, err := unmarshal[clusterZnode](clusterIDPath, znodes[1].Data)
	switch own := s.options.ClusterID; {
	case err != nil:
		return err
	case !isUUID(cluster.ID):
		return fmt.Errorf("%s is damaged: it has no cluster id", clusterIDPath)
	case own != "" && own != cluster.ID:
		return fmt.Errorf("the tree is that of cluster %s, but this node's data belongs to cluster %s; check zookeeper.connect and its chroot", cluster.ID, own)
	}
	s.options.ClusterID, s.verified, s.joined = cluster.ID, true, true
	return nil
}

func isUUID(text string) bool {
	_, err := kafka.ParseUUID(text)
	return err == nil
}
