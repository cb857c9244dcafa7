// Package wholefile reads, writes and replaces small files in one piece.
// It imports env.
package wholefile

import (
	"fmt"
	"math"

	"go.uber.org/multierr"

	"odradek/node/env"
)

// AnySize is the limit of a file whose format sets none.
const AnySize = math.MaxInt64

// Read returns a file's bytes, unless it has more than maxBytes.
func Read(disk env.Disk, path string, maxBytes int64) (data []byte, err error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer multierr.AppendInvoke(&err, multierr.Close(file))
	if file.Size() > maxBytes {
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d", path, file.Size(), maxBytes)
	}
	if data = make([]byte, file.Size()); len(data) > 0 {
		_, err = file.ReadAt(data, 0)
	}
	return data, err
}

// Write creates or overwrites a file, and does not sync it.
func Write(disk env.Disk, path string, data []byte) error {
	file, err := disk.Create(path)
	if err != nil {
		return err
	}
	return multierr.Append(file.WriteAt(0, data), file.Close())
}

// Replace blocks until data is on the disk, and then gives it the name. After
// any crash the file is the old one or the new one; it is surely the new one
// once the caller has synced its directory.
func Replace(disk env.Disk, path string, data []byte) error {
	draft := path + ".tmp"
	if err := Write(disk, draft, data); err != nil {
		return err
	}
	if err := disk.SyncNow(draft); err != nil {
		return err
	}
	return disk.Rename(draft, path)
}
