package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// commandOfScript has Kafka's scripts without their .sh, which some packages drop too.
var commandOfScript = map[string]string{
	"connect-mirror-maker":      "mirror",
	"kafka-acls":                "acls",
	"kafka-cluster":             "cluster",
	"kafka-configs":             "configs",
	"kafka-console-consumer":    "consume",
	"kafka-console-producer":    "produce",
	"kafka-consumer-groups":     "groups",
	"kafka-dump-log":            "dump-log",
	"kafka-features":            "features",
	"kafka-leader-election":     "leader-election",
	"kafka-metadata-quorum":     "quorum",
	"kafka-reassign-partitions": "reassign",
	"kafka-server-start":        "server",
	"kafka-storage":             "storage",
	"kafka-topics":              "topics",
	"kafka-transactions":        "transactions",
}

// argumentsOf turns a call by the name of one of Kafka's scripts into one of its command.
func argumentsOf(argv []string) ([]string, error) {
	command, args := commandOfScript[strings.TrimSuffix(filepath.Base(argv[0]), ".sh")], argv[1:]
	switch {
	case command == "":
		return args, nil
	case slices.Equal(args, []string{"--version"}):
		return []string{"version"}, nil
	case command == "server" && len(args) == 0:
		return nil, errors.New("give a server.properties, and then any --override key=value")
	case len(args) > 0 && args[0] == "-daemon":
		return nil, errors.New("there is no -daemon: it stays in the foreground and logs to standard error; run it under systemd, or with nohup and &")
	}
	return append([]string{command}, args...), nil
}

func newLinkScriptsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "link-scripts DIRECTORY",
		Short: "Link the names of Kafka's scripts, such as kafka-topics.sh, to this binary",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			var names []string
			for _, script := range slices.Sorted(maps.Keys(commandOfScript)) {
				names = append(names, script+".sh")
			}
			return linkSelf(args[0], names)
		},
	}
}

// linkSelf replaces nothing. Links beside the binary are relative, so that the directory can move.
func linkSelf(dir string, names []string) error {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return err
	}
	target := self
	if sameFile(dir, filepath.Dir(self)) {
		target = filepath.Base(self)
	}
	var missing []string
	for _, name := range names {
		link := filepath.Join(dir, name)
		if _, err := os.Lstat(link); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, link)
		} else if err != nil {
			return err
		} else if !sameFile(link, self) {
			return fmt.Errorf("%s exists, and is not this binary; remove it, or choose another directory", link)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, link := range missing {
		if err := os.Symlink(target, link); err != nil {
			return err
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
