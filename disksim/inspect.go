package disksim

import "path"

// The methods in this file are for a judge. They are not calls: nothing intercepts them.

// Files returns a copy of every file as the page cache has it, by absolute path.
func (d *Disk) Files() map[string][]byte { return d.FilesUnder("/") }

// FilesUnder is [Disk.Files] for one directory and those below it.
func (d *Disk) FilesUnder(dir string) map[string][]byte {
	files := map[string][]byte{}
	if top, err := d.findDirectory(dir); err == nil {
		top.walk(clean(dir), func(name string, node *inode) {
			if !node.isDir() {
				files[name] = append([]byte{}, node.cached...)
			}
		})
	}
	return files
}

// Paths returns what a directory holds, in the order of the names.
func (d *Disk) Paths(dir string) (paths []string) {
	if node, err := d.findDirectory(dir); err == nil {
		for _, name := range node.names() {
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}

// Peek returns a file as the page cache has it, and as its last sync left it.
// The bytes are the disk's own, and last until its next call.
func (d *Disk) Peek(name string) (cached, durable []byte) {
	node, err := d.find(name)
	if err != nil {
		return nil, nil
	}
	return node.cached, node.durable
}

// A Change numbers a write, a truncation or a change of a directory. Later ones are higher.
type Change uint64

// NextChange is the number that the next change will have.
func (d *Disk) NextChange() Change { return Change(d.changes + 1) }

// Unsynced reports whether a file has a write, up to the one given, that no sync has covered.
func (d *Disk) Unsynced(name string, upTo Change) bool {
	node, err := d.find(name)
	return err == nil && len(node.writes) > 0 && Change(node.writes[0].change) <= upTo
}
