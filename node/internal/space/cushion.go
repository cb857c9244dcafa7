package space

import (
	"errors"
	"slices"
	"strings"

	"odradek/node/config"
	"odradek/node/env"
)

// Dirs lists the directories that a node writes to.
func Dirs(settings *config.Server) []string {
	if slices.Contains(settings.LogDirs, settings.MetadataLogDir) || !settings.IsController {
		return settings.LogDirs
	}
	return append(slices.Clip(settings.LogDirs), settings.MetadataLogDir)
}

// Cushion returns a machine's world with a disk that answers [env.ErrFull] by
// shedding ballast, and making the call again, for as long as there is any.
func Cushion(e *env.Env, settings *config.Server) *env.Env {
	cushioned := *e
	cushioned.Disk = &disk{e.Disk, Dirs(settings)}
	return &cushioned
}

type disk struct {
	env.Disk
	dirs []string
}

// eased reports whether a call that has failed is worth another try.
func (d *disk) eased(path string, err error) bool {
	return errors.Is(err, env.ErrFull) && slices.ContainsFunc(d.dirs, func(dir string) bool {
		return strings.HasPrefix(path, dir+"/") && shed(d.Disk, dir)
	})
}

func (d *disk) Space(dir string) (env.Space, error) { return Measure(d.Disk, dir), nil }

func (d *disk) Open(path string) (env.File, error)   { return d.open(path, d.Disk.Open) }
func (d *disk) Create(path string) (env.File, error) { return d.open(path, d.Disk.Create) }

func (d *disk) open(path string, how func(string) (env.File, error)) (env.File, error) {
	for {
		switch f, err := how(path); {
		case err == nil:
			return &file{f, d, path}, nil
		case !d.eased(path, err):
			return nil, err
		}
	}
}

func (d *disk) MkdirAll(path string) error {
	for {
		if err := d.Disk.MkdirAll(path); !d.eased(path, err) {
			return err
		}
	}
}

func (d *disk) Rename(from, to string) error {
	for {
		if err := d.Disk.Rename(from, to); !d.eased(to, err) {
			return err
		}
	}
}

type file struct {
	env.File
	disk *disk
	path string
}

func (f *file) WriteAt(position int64, chunks ...[]byte) error {
	for {
		if err := f.File.WriteAt(position, chunks...); !f.disk.eased(f.path, err) {
			return err
		}
	}
}
