package realio

import (
	"bytes"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"

	"odradek/node/env"
)

// What realio shares with the simulator is tested in scenarios/contract.

func TestFilesWorkBeyondTheLimitOnDescriptors(t *testing.T) {
	const limit, count = 3, 20
	disk, dir := newStorage(limit, slog.New(slog.DiscardHandler)), t.TempDir()
	defer disk.close()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var files []env.File
	for i := range count {
		f, err := disk.Create(filepath.Join(dir, strconv.Itoa(i)))
		must(err)
		must(f.WriteAt(0, []byte{byte(i)}))
		files = append(files, f)
	}
	for _, f := range files[1:] { // pins must not get round the limit
		other, err := f.Pin()
		must(err)
		defer other.Release()
	}
	pinned, err := files[0].Pin()
	must(err)
	defer pinned.Release()
	must(files[0].Close())
	must(disk.Remove(filepath.Join(dir, "0")))

	got := make([]byte, 2)
	for i := 1; i < count; i++ {
		must(files[i].WriteAt(1, []byte("!")))
		if _, err := files[i].ReadAt(got, 0); err != nil || !bytes.Equal(got, []byte{byte(i), '!'}) || disk.files.open.Len() > limit {
			t.Fatalf("file %d has %q (%v), with %d open", i, got, err, disk.files.open.Len())
		}
	}
	if n, err := pinned.ReadAt(got[:1], 0); n != 1 || got[0] != 0 {
		t.Errorf("the pin read %q, %v", got[:n], err)
	}
}

// steps is a machine that only steps.
type steps func(*env.Event)

func (s steps) Step(event *env.Event) { s(event) }
func (steps) Flush()                  {}
func (steps) Deadline() env.Time      { return env.Never }

func TestNetworkThreadsCapsTheConnectionsThatStepAtOnce(t *testing.T) {
	const clients = 16
	for _, threads := range []int{1, 3} {
		var stepping, served atomic.Int32
		var exceeded atomic.Bool
		serve := func(e *env.Env, _ env.Conn) env.Machine {
			return steps(func(event *env.Event) {
				if stepping.Add(1) > int32(threads) {
					exceeded.Store(true)
				}
				for range 2000 {
					runtime.Gosched() // give the others every chance
				}
				stepping.Add(-1)
				if event.Kind == env.Start && served.Add(1) == clients {
					e.Process.Halt(nil)
				}
			})
		}
		err := Run(t.Context(), func(e *env.Env) env.Machine {
			return steps(func(*env.Event) {
				l, err := e.Network.Listen("127.0.0.1:0")
				for i := 0; i < clients && err == nil; i++ {
					var client net.Conn
					if client, err = net.Dial("tcp", fmt.Sprint("127.0.0.1:", l.Port())); err == nil {
						t.Cleanup(func() { _ = client.Close() })
					}
				}
				if err != nil {
					e.Process.Halt(err)
					return
				}
				l.Accept(serve)
			})
		}, Options{NetworkThreads: threads})
		if err != nil || exceeded.Load() {
			t.Errorf("with %d threads: exceeded is %v, %v", threads, exceeded.Load(), err)
		}
	}
}
