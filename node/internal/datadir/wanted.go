package datadir

import (
	"fmt"
	"path"
	"strings"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/wholefile"
)

// heedWanted gives a node that is about to found a cluster alone the id that its
// operator wants. Any other must come without one: to a quorum and to ZooKeeper,
// a node that has an id is the member of a cluster that exists.
func (l *Layout) heedWanted(disk env.Disk) error {
	home := l.dirs[0]
	l.wanted = l.settings.WantedClusterID
	if l.ClusterID != "" {
		return nil
	}
	if home.has(config.WantedClusterIDFile) {
		name := path.Join(home.path, config.WantedClusterIDFile)
		text, err := wholefile.Read(disk, name, maxIdentityBytes)
		if err != nil {
			return err
		}
		l.wanted = strings.TrimSpace(string(text))
		if err := config.CheckClusterID(l.wanted); err != nil {
			return fmt.Errorf("%s is damaged, and can be removed: %w", name, err)
		}
	}
	if !l.replaceable() && !home.has(metadataName) {
		l.ClusterID = l.wanted
	}
	return nil
}
