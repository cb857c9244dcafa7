package contract

import (
	"io"
	"slices"
	"testing"

	"odradek/node/env"
)

func (s *story) create(e *env.Env, name, content string) env.File {
	f := must(e.Disk.Create(s.dir + name))
	check(f.WriteAt(0, []byte(content)))
	return f
}

func (s *story) read(from io.ReaderAt, position int64, size int) {
	p := make([]byte, size)
	n, err := from.ReadAt(p, position)
	s.outcome("read "+string(p[:n]), err)
}

func TestAFileHoldsWhatWasWritten(t *testing.T) {
	inBothWorlds(t, once(func(s *story, e *env.Env) {
		f := s.create(e, "/a", "abc")
		check(f.WriteAt(2, []byte("C"), nil, []byte("de")))
		check(f.WriteAt(6, []byte("g")))
		check(f.WriteAt(100))
		s.read(f, 0, 7)
		s.read(f, 6, 2)
		s.read(f, 9, 1)
		check(f.Truncate(2))
		check(f.Close())
		f = must(e.Disk.Open(s.dir + "/a"))
		s.tell("size %d", f.Size())
		s.read(f, 0, 3)
		check(f.Close())
		s.tell("size %d", must(e.Disk.Create(s.dir+"/a")).Size())
	}), "read abCde\x00g: ok", "read g: EOF", "read : EOF", "size 2", "read ab: EOF", "size 0")
}

func TestNamesAreMadeMovedAndRemoved(t *testing.T) {
	inBothWorlds(t, once(func(s *story, e *env.Env) {
		check(e.Disk.MkdirAll(s.dir + "/d/sub"))
		check(e.Disk.MkdirAll(s.dir + "/d"))
		for _, name := range []string{"z", "b", "a"} {
			check(s.create(e, "/d/"+name, name).Close())
		}
		check(e.Disk.Rename(s.dir+"/d/z", s.dir+"/d/a"))
		check(e.Disk.Remove(s.dir + "/d/b"))
		check(e.Disk.Rename(s.dir+"/d", s.dir+"/e"))
		s.tell("%v", must(e.Disk.List(s.dir+"/e")))
		s.read(must(e.Disk.Open(s.dir+"/e/a")), 0, 1)
		check(e.Disk.Remove(s.dir + "/e/sub"))
		s.tell("%v", must(e.Disk.List(s.dir+"/e")))
	}), "[{a false} {sub true}]", "read z: ok", "[{a false}]")
}

func TestTheErrorsOfADisk(t *testing.T) {
	inBothWorlds(t, once(func(s *story, e *env.Env) {
		d, missing, full, file := e.Disk, s.dir+"/missing", s.dir+"/full", s.dir+"/full/a"
		check(d.MkdirAll(full))
		check(d.MkdirAll(s.dir + "/empty"))
		check(s.create(e, "/full/a", "").Close())
		_, open := d.Open(missing)
		_, create := d.Create(missing + "/a")
		_, list := d.List(missing)
		for _, err := range []error{open, create, list, d.Rename(missing, missing+"2"), d.Remove(missing), d.SyncNow(full, missing), d.Lock(missing + "/a")} {
			s.outcome("missing", err)
		}
		_, open = d.Open(full)
		_, list = d.List(file)
		for _, err := range []error{open, list, d.MkdirAll(file + "/d")} {
			s.outcome("wrong kind", err)
		}
		s.outcome("rename over a directory", d.Rename(s.dir+"/empty", full))
		s.outcome("remove a full directory", d.Remove(full))
		s.outcome("lock", d.Lock(s.dir+"/.lock"))
		s.outcome("lock again", d.Lock(s.dir+"/.lock"))
	}), slices.Concat(
		slices.Repeat([]string{"missing: file does not exist"}, 7),
		slices.Repeat([]string{"wrong kind: fails"}, 3),
		[]string{
			"rename over a directory: file already exists", "remove a full directory: file already exists",
			"lock: ok", "lock again: already locked",
		},
	)...)
}

func TestAPinOutlivesItsNameButNotATruncation(t *testing.T) {
	inBothWorlds(t, once(func(s *story, e *env.Env) {
		f := s.create(e, "/a", "abc")
		before := must(f.Pin())
		check(f.Truncate(2))
		after := must(f.Pin())
		check(f.WriteAt(2, []byte("C")))
		check(f.Close())
		check(e.Disk.Rename(s.dir+"/a", s.dir+"/b"))
		check(e.Disk.Remove(s.dir + "/b"))
		s.read(before, 0, 1)
		s.read(after, 0, 3)
		before.Release()
		after.Release()
	}), "read : file was truncated under a pinned range", "read abC: ok")
}

func TestEachSyncReportsToItsCallerWithItsToken(t *testing.T) {
	inBothWorlds(t, func(s *story, e *env.Env) env.Machine {
		results := map[env.Token]error{}
		return &script{
			start: func() {
				s.create(e, "/a", "abc")
				paths := []string{s.dir + "/a", s.dir}
				e.Disk.Sync(1, paths...)
				paths[1] = s.dir + "/missing"
				e.Disk.Sync(2, paths...)
			},
			on: func(event *env.Event) {
				if results[event.Token] = event.Err; event.Kind == env.Synced && len(results) == 2 {
					s.outcome("1", results[1])
					s.outcome("2", results[2])
					e.Process.Halt(nil)
				}
			},
		}
	}, "1: ok", "2: file does not exist")
}

func TestADiscardedTreeGoesInTheEnd(t *testing.T) {
	inBothWorlds(t, func(s *story, e *env.Env) env.Machine {
		m := &script{start: func() {
			check(e.Disk.MkdirAll(s.dir + "/doomed/sub"))
			check(s.create(e, "/doomed/sub/a", "abc").Close())
			check(s.create(e, "/kept", "").Close())
			e.Disk.Discard(s.dir + "/doomed")
		}}
		m.flush = func() {
			m.deadline = e.Clock.Now().Add(tick)
			if entries := must(e.Disk.List(s.dir)); len(entries) < 2 {
				s.tell("%v", entries)
				e.Process.Halt(nil)
			}
		}
		return m
	}, "[{kept false}]")
}
