package zookeeper

import (
	"path"
	"strings"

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
	for _, path := range []string{topicsPath, topicConfigsPath, brokerConfigsPath, groupConfigsPath, brokersPath, deletedPath} {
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
			for _, name := range z.Children {
				l.descend(reads[i].Path, name)
			}
		}
		return nil
	}, reads...)
}

func (l *loader) descend(parent, name string) {
	switch own := child(parent, name); {
	case parent == deletedPath: // the name says it all
	case parent == topicsPath:
		l.unread = append(l.unread, env.ZnodeRead{Path: own}, env.ZnodeRead{Path: partitionsPath(name), Children: true})
	case strings.HasPrefix(parent, topicsPath):
		l.unread = append(l.unread, env.ZnodeRead{Path: path.Join(own, "state")})
	default:
		l.unread = append(l.unread, env.ZnodeRead{Path: own})
	}
}
