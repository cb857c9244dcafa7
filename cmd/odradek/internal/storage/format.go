package storage

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"odradek/node/config"
)

// RandomUUID is in Kafka's form. It does not start with a dash, which would pass for a flag.
func RandomUUID() string {
	for {
		var id [16]byte
		_, _ = rand.Read(id[:]) // it never fails
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		if text := base64.RawURLEncoding.EncodeToString(id[:]); text[0] != '-' {
			return text
		}
	}
}

// Format creates a node's directories, and notes the id that its cluster is to have.
func Format(out io.Writer, settings *config.Server, clusterID string, ignoreFormatted bool) error {
	dirs := settings.LogDirs
	if !slices.Contains(dirs, settings.MetadataLogDir) {
		dirs = slices.Concat([]string{settings.MetadataLogDir}, dirs)
	}
	var fresh []string
	for _, dir := range dirs {
		formatted, err := isFormatted(dir, clusterID)
		switch {
		case err != nil:
			return err
		case !formatted:
			fresh = append(fresh, dir)
		case !ignoreFormatted:
			return fmt.Errorf("log directory %s is already formatted; --ignore-formatted passes over it", dir)
		}
	}
	if len(fresh) == 0 {
		fmt.Fprintln(out, "All of the log directories are already formatted.")
	}
	for _, dir := range fresh {
		fmt.Fprintf(out, "Formatting directory %s.\n", dir)
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return err
		}
	}
	if !slices.Contains(fresh, settings.MetadataLogDir) {
		return nil
	}
	return note(filepath.Join(settings.MetadataLogDir, config.WantedClusterIDFile), clusterID)
}

// isFormatted lets a format be repeated until the node has run, since a script that
// looks for meta.properties will repeat it.
func isFormatted(dir, clusterID string) (bool, error) {
	if _, err := os.Stat(filepath.Join(dir, "meta.properties")); !errors.Is(err, fs.ErrNotExist) {
		return err == nil, err
	}
	noted, err := os.ReadFile(filepath.Join(dir, config.WantedClusterIDFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return string(noted) != clusterID+"\n", err
}

// note leaves the whole file or none, whenever the power fails.
func note(name, clusterID string) error {
	file, err := os.Create(name + ".tmp")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, clusterID)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
