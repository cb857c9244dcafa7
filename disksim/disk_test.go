package disksim_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/disksim"
	"odradek/node/env"
)

var errMedium = errors.New("input/output error")

func newDisk(seed uint64) *disksim.Disk { return disksim.New(rand.NewPCG(seed, 0)) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func create(d *disksim.Disk, path, content string) env.File {
	f := must(d.Create(path))
	check(f.WriteAt(0, []byte(content)))
	return f
}

func createDurably(d *disksim.Disk, path, content string) env.File {
	f := create(d, path, content)
	check(d.SyncNow(path, "/"))
	return f
}

func describe(d *disksim.Disk) string {
	files := d.Files()
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, name+"="+strings.ReplaceAll(string(files[name]), "\x00", "_"))
	}
	return strings.Join(parts, " ")
}

func TestEverythingThatAPowerCutCanLeave(t *testing.T) {
	tests := []struct {
		name string
		work func(*disksim.Disk)
		want []string
	}{
		{"synced bytes under a synced name stay", func(d *disksim.Disk) { createDurably(d, "/a", "xy") }, []string{"/a=xy"}},
		{"syncing a file does not sync its name", func(d *disksim.Disk) {
			create(d, "/a", "xy")
			check(d.SyncNow("/a"))
		}, []string{"", "/a=xy"}},
		{"syncing a directory does not sync its own name", func(d *disksim.Disk) {
			check(d.MkdirAll("/d"))
			create(d, "/d/a", "x")
			check(d.SyncNow("/d/a", "/d"))
		}, []string{"", "/d/a=x"}},
		{"an append is dropped, torn or zeros", func(d *disksim.Disk) {
			check(createDurably(d, "/a", "x").WriteAt(1, []byte("y"), []byte("z")))
		}, []string{"/a=x", "/a=x__", "/a=xy", "/a=xyz"}},
		{"a truncation may be undone", func(d *disksim.Disk) {
			check(createDurably(d, "/a", "xy").Truncate(1))
		}, []string{"/a=x", "/a=x_", "/a=xy"}},
		{"a rename is atomic", func(d *disksim.Disk) {
			check(createDurably(d, "/a", "old").Close())
			check(createDurably(d, "/b", "new").Close())
			check(d.Rename("/b", "/a"))
		}, []string{"/a=new", "/a=old /b=new"}},
		{"changes to different names land in any order", func(d *disksim.Disk) {
			check(createDurably(d, "/a", "").Close())
			check(d.Remove("/a"))
			create(d, "/b", "")
		}, []string{"", "/a=", "/a= /b=", "/b="}},
		{"a sync does nothing before it finishes", func(d *disksim.Disk) {
			create(d, "/a", "")
			d.Sync(1, "/")
		}, []string{"", "/a="}},
		{"a sync covers only what came before its call", func(d *disksim.Disk) {
			create(d, "/a", "")
			d.Sync(1, "/")
			create(d, "/b", "")
			d.Settle()
		}, []string{"/a=", "/a= /b="}},
		{"a failed sync loses its writes, whatever the next one says", func(d *disksim.Disk) {
			f := createDurably(d, "/a", "x")
			check(f.WriteAt(1, []byte("y")))
			d.Intercept = func(disksim.Call) error { return errMedium }
			d.Sync(1, "/a")
			d.Intercept = nil
			if errors.Is(d.Settle()[0].Err, errMedium) {
				check(f.WriteAt(2, []byte("z")))
			}
			check(d.SyncNow("/a"))
		}, []string{"/a=x_z"}},
		{"a discard may be anywhere", func(d *disksim.Disk) {
			check(d.MkdirAll("/d"))
			check(createDurably(d, "/d/a", "").Close())
			check(createDurably(d, "/d/b", "").Close())
			check(d.SyncNow("/d"))
			d.Discard("/d")
		}, []string{"", "/d/a=", "/d/a= /d/b=", "/d/b="}},
		{"a flipped bit stays", func(d *disksim.Disk) {
			createDurably(d, "/a", "aa")
			check(d.FlipBit("/a", 9))
		}, []string{"/a=ac"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			seen := map[string]bool{}
			for seed := range uint64(400) {
				d := newDisk(seed)
				test.work(d)
				d.PowerCut()
				seen[describe(d)] = true
			}
			if diff := cmp.Diff(test.want, slices.Sorted(maps.Keys(seen))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestALaterSectorCanLandWithoutAnEarlierOne(t *testing.T) {
	want := append(make([]byte, 512), bytes.Repeat([]byte("x"), 512)...)
	for seed := range uint64(400) {
		d := newDisk(seed)
		check(createDurably(d, "/a", "").WriteAt(0, bytes.Repeat([]byte("x"), 1024)))
		if damage := d.PowerCut(); bytes.Equal(want, d.Files()["/a"]) {
			if diff := cmp.Diff(disksim.Damage{Torn: []string{"/a"}}, damage); diff != "" {
				t.Error(diff)
			}
			return
		}
	}
	t.Error("no seed left a hole")
}

// The model is every content that the file has had since its last sync.
func TestEachByteLeftByAPowerCutIsFromSomeMomentSinceTheSync(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDisk(rapid.Uint64().Draw(t, "seed"))
		f := createDurably(d, "/a", "")
		moments := [][]byte{nil}
		now := func() []byte { return moments[len(moments)-1] }
		resized := func(size int) []byte { return append(slices.Clone(now()), make([]byte, size)...)[:size] }
		at := func(content []byte, i int) byte {
			if i < len(content) {
				return content[i]
			}
			return 0
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				position := rapid.IntRange(0, 1200).Draw(t, "position")
				content := bytes.Repeat([]byte{rapid.Byte().Draw(t, "byte")}, rapid.IntRange(1, 700).Draw(t, "size"))
				check(f.WriteAt(int64(position), content))
				next := resized(max(len(now()), position+len(content)))
				copy(next[position:], content)
				moments = append(moments, next)
			},
			"truncate": func(t *rapid.T) {
				size := rapid.IntRange(0, len(now())).Draw(t, "size")
				check(f.Truncate(int64(size)))
				moments = append(moments, resized(size))
			},
			"sync": func(*rapid.T) {
				check(d.SyncNow("/a"))
				moments = [][]byte{now()}
			},
			"crash": func(*rapid.T) {
				d.Crash()
				f = must(d.Open("/a"))
			},
			"power cut": func(t *rapid.T) {
				d.PowerCut()
				left := d.Files()["/a"]
				if !slices.ContainsFunc(moments, func(m []byte) bool { return len(m) <= len(left) }) {
					t.Fatalf("the file was never as short as %d bytes", len(left))
				}
				for i, b := range left {
					if !slices.ContainsFunc(moments, func(m []byte) bool { return at(m, i) == b }) {
						t.Fatalf("byte %d was never %d", i, b)
					}
				}
				f, moments = must(d.Open("/a")), [][]byte{left}
			},
			"": func(t *rapid.T) {
				if !bytes.Equal(now(), d.Files()["/a"]) {
					t.Fatal("the page cache is not what was written")
				}
			},
		})
	})
}

func TestACrashCanStrikeInsideEveryCall(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(50) {
		for calls, crashed := 0, true; crashed; calls++ {
			d := newDisk(seed)
			crashed = d.CrashAfter(calls, func() {
				defer func() { _ = d.MkdirAll("/cleanup") }()
				create(d, "/a", "xy")
			})
			d.Crash()
			seen[fmt.Sprint(crashed, " ", len(must(d.List("/"))), " ", describe(d))] = true
		}
	}
	want := []string{"false 2 /a=xy", "true 0 ", "true 1 /a=", "true 1 /a=x", "true 1 /a=xy"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(seen))); diff != "" {
		t.Error(diff)
	}
}

func TestAFullDiskTakesWhatFits(t *testing.T) {
	d := newDisk(1)
	d.CapacityBytes = 5
	create(d, "/a", "abc")
	err := must(d.Create("/b")).WriteAt(0, []byte("defg"))
	if got := describe(d); !errors.Is(err, disksim.ErrFull) || got != "/a=abc /b=de" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestBrokenPreconditionsPanic(t *testing.T) {
	tests := []struct {
		want   string
		misuse func(*disksim.Disk, env.File)
	}{
		{"rename of /d while /d/a is open", func(d *disksim.Disk, _ env.File) { _ = d.Rename("/d", "/e") }},
		{"another parent", func(d *disksim.Disk, _ env.File) { _ = d.Rename("/d/a", "/a") }},
		{"remove of /d/a while /d/a is open", func(d *disksim.Disk, _ env.File) { _ = d.Remove("/d/a") }},
		{"which is pinned", func(d *disksim.Disk, f env.File) { must(f.Pin()); _, _ = d.Create("/d/a") }},
		{"after Discard of /d", func(d *disksim.Disk, _ env.File) { d.Discard("/d"); _, _ = d.Create("/d/b") }},
		{"after Close", func(_ *disksim.Disk, f env.File) { check(f.Close()); _ = f.Truncate(0) }},
		{"after its process ended", func(d *disksim.Disk, f env.File) { d.Crash(); f.Size() }},
		{"second Release", func(_ *disksim.Disk, f env.File) { p := must(f.Pin()); p.Release(); p.Release() }},
		{"after Release", func(_ *disksim.Disk, f env.File) { p := must(f.Pin()); p.Release(); _, _ = p.ReadAt(nil, 0) }},
	}
	for _, test := range tests {
		t.Run(test.want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, test.want) {
					t.Errorf("panicked with %q", got)
				}
			}()
			d := newDisk(1)
			check(d.MkdirAll("/d"))
			test.misuse(d, create(d, "/d/a", "x"))
		})
	}
}
