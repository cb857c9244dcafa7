package zookeeper

import (
	"path"
	"slices"

	"odradek/node/env"
)

// maxReads bounds what a lost connection costs a load, and how long a watch waits behind it.
const maxReads = 4096

// A tree is a copy of the persistent znodes, by path. It has the data or the children of each.
type tree map[string]env.Znode

// A loader copies the tree level by level, so that a load takes few round trips
// however large it is.
type loader struct {
	tree   tree
	unread []env.ZnodeRead
}

func newLoader() *loader {
	l := &loader{tree: tree{}}
	for _, path := range []string{topicsPath, topicConfigsPath, brokerConfigsPath, groupConfigsPath, brokersPath, deletedPath, aclsPath, usersPath, quotasPath} {
		l.unread = append(l.unread, env.ZnodeRead{Path: path, Children: true})
	}
	for _, path := range []string{featuresPath, producerIDsPath, lastWritePath} {
		l.unread = append(l.unread, env.ZnodeRead{Path: path})
	}
	return l
}

func (l *loader) busy() bool { return len(l.unread) > 0 }

func (l *loader) next() *request {
	reads := l.unread[:min(len(l.unread), maxReads)]
	return read(func(znodes []env.Znode) error {
		l.unread = l.unread[len(reads):]
		for i, z := range znodes {
			l.tree[reads[i].Path] = z
			l.descend(reads[i].Path, z)
		}
		return nil
	}, reads...)
}

func (l *loader) descend(at string, z env.Znode) {
	switch {
	case path.Dir(at) == topicsPath:
		l.descendTopic(path.Base(at), z.Data)
	case at == topicsPath || at == brokersPath || at == brokerConfigsPath || at == groupConfigsPath || slices.Contains(accessPaths, at):
		for _, name := range z.Children {
			l.unread = append(l.unread, env.ZnodeRead{Path: child(at, name)})
		}
	}
}

// descendTopic reads no more than it must, as a load takes as long as its reads are many.
func (l *loader) descendTopic(name string, data []byte) {
	z, err := unmarshal[topicZnode](name, data)
	if err != nil || z.Own == nil {
		l.unread = append(l.unread, env.ZnodeRead{Path: partitionsPath(name)})
		return
	}
	if z.Own.Configured {
		l.unread = append(l.unread, env.ZnodeRead{Path: child(topicConfigsPath, name)})
	}
	for index := range int32(len(z.Partitions)) {
		l.unread = append(l.unread, env.ZnodeRead{Path: statePath(name, index)})
	}
}
