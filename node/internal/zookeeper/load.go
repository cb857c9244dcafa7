package zookeeper

import (
	"path"

	"odradek/node/env"
)

// maxReads bounds what a lost connection costs a load, and how long a watch waits behind it.
const maxReads = 4096

// A tree is a copy of the persistent znodes, by path. It has the data of each, or its children, or both.
type tree map[string]env.Znode

// A loader copies the tree level by level, so that a load takes few round trips
// however large it is.
type loader struct {
	tree   tree
	unread []env.ZnodeRead
}

func newLoader() *loader {
	l := &loader{tree: tree{}}
	for _, path := range append([]string{topicsPath, topicConfigsPath, brokerConfigsPath, groupConfigsPath, brokersPath, deletedPath}, accessRoots...) {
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
			at := reads[i].Path
			if l.descend(at, z); !reads[i].Children {
				z.Children = l.tree[at].Children
			}
			l.tree[at] = z
		}
		return nil
	}, reads...)
}

func (l *loader) descend(at string, z env.Znode) {
	switch {
	case path.Dir(at) == topicsPath:
		l.descendTopic(path.Base(at), z.Data)
	case isAccess(at):
		for _, name := range z.Children {
			l.unread = append(l.unread, env.ZnodeRead{Path: child(at, name), Children: true}, env.ZnodeRead{Path: child(at, name)})
		}
	case at == topicsPath || at == brokersPath || at == brokerConfigsPath || at == groupConfigsPath:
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
