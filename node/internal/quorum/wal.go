package quorum

import (
	"fmt"
	"path"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"odradek/node/env"
	"odradek/node/internal/wholefile"
)

const (
	walName     = "raft.wal"
	draftSuffix = ".tmp"
)

// A wal is the log's file. It has at most one sync under way, and takes no write meanwhile.
type wal struct {
	disk    env.Disk
	path    string
	file    env.File
	synced  int64
	awaited syncKind
}

type syncKind uint8

const (
	noSync    syncKind = iota
	lastSync           // after it the whole file is durable under its name
	draftSync          // after it the draft may take the name
)

// replay opens the file and cuts a torn tail. Follow it with settle or replaceNow.
func (w *wal) replay(e *env.Env, take func(*pb.Message) error) (err error) {
	if w.file, err = w.disk.Open(w.path); err != nil {
		return err
	}
	data := make([]byte, w.file.Size())
	if _, err := w.file.ReadAt(data, 0); err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	end, err := readFrames(data, take)
	if err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	if end == len(data) {
		return nil
	}
	e.Log.Warn("cut a torn tail", "file", w.path, "position", end, "bytes", len(data)-end)
	return w.file.Truncate(int64(end))
}

// settle blocks until the file is durable. The last life may have died before
// it synced what was just replayed.
func (w *wal) settle() error {
	w.synced = w.file.Size()
	dir := path.Dir(w.path)
	return w.disk.SyncNow(w.path, dir, path.Dir(dir))
}

func (w *wal) busy() bool { return w.awaited != noSync }

func (w *wal) append(m *pb.Message) error {
	payload, err := proto.Marshal(m)
	if err != nil {
		return err
	}
	if err := w.file.WriteAt(w.file.Size(), appendFrame(nil, payload, w.synced)); err != nil {
		return err
	}
	w.sync(lastSync, w.path)
	return nil
}

// replace starts to swap the file, atomically, for one that holds only m.
func (w *wal) replace(m *pb.Message) error {
	if err := w.draft(m); err != nil {
		return err
	}
	w.sync(draftSync, w.path+draftSuffix)
	return nil
}

// replaceNow is replace that blocks. There need be no file yet.
func (w *wal) replaceNow(m *pb.Message) error {
	if err := w.disk.MkdirAll(path.Dir(w.path)); err != nil {
		return err
	}
	if err := w.draft(m); err != nil {
		return err
	}
	if err := w.disk.SyncNow(w.path + draftSuffix); err != nil {
		return err
	}
	if err := w.adoptDraft(); err != nil {
		return err
	}
	return w.settle()
}

func (w *wal) draft(m *pb.Message) error {
	payload, err := proto.Marshal(m)
	if err != nil {
		return err
	}
	return wholefile.Write(w.disk, w.path+draftSuffix, appendFrame(append([]byte(walMagic), walVersion), payload, 0))
}

func (w *wal) adoptDraft() (err error) {
	if w.file != nil {
		if err := w.file.Close(); err != nil {
			return err
		}
	}
	if err := w.disk.Rename(w.path+draftSuffix, w.path); err != nil {
		return err
	}
	w.file, err = w.disk.Open(w.path)
	return err
}

func (w *wal) sync(kind syncKind, name string) {
	w.awaited = kind
	w.disk.Sync(0, name)
}

// proceed takes the end of a sync.
func (w *wal) proceed() error {
	ended := w.awaited
	w.awaited = noSync
	switch ended {
	case draftSync:
		if err := w.adoptDraft(); err != nil {
			return err
		}
		w.sync(lastSync, path.Dir(w.path))
	case lastSync:
		w.synced = w.file.Size()
		return w.file.WriteAt(w.synced, appendFrame(nil, nil, w.synced))
	case noSync:
	}
	return nil
}
