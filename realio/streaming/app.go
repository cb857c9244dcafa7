// Package streaming runs a topology of package streams against a real cluster, of Odradek or of Apache Kafka.
// docs/streams.md is the manual.
//
// Of Odradek it imports realio, streams, client, config and env.
package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"

	"odradek/node/env"
	"odradek/node/streams"
	"odradek/realio"
)

// maxThreads is far more than a process can keep busy.
const maxThreads = 1024

// Options are what only a real process has. The zero value is ready to use.
type Options struct {
	// Threads is how many instances the process runs, each a member of the group. The default is 1.
	Threads int
	// StateDir, if set, keeps the state on disk, in a folder of it that is named after the application.
	// Otherwise the state is in memory. No two processes can share that folder.
	StateDir string
	// CacheBytes is the memory for reading state from disk; 16 MiB by default.
	CacheBytes int64
	// Properties, if set, is the path of a Kafka client's file with bootstrap.servers,
	// security.protocol, ssl.* and sasl.*. What it sets wins over the Config's Client.
	Properties string
	// Log defaults to [slog.Default].
	Log *slog.Logger
}

// An App is the instances of a topology in this process.
type App struct {
	threads []*thread
	ended   chan struct{}
	err     error
}

// Run is [Start] and [App.Wait].
func Run(ctx context.Context, t *streams.Topology, config streams.Config, options Options) error {
	app, err := Start(ctx, t, config, options)
	if err != nil {
		return err
	}
	return app.Wait()
}

// Start returns at once, unless something is wrong with the configuration or the state's folder.
// The app runs until ctx ends, or until one of its instances meets an error that trying again would not cure.
func Start(ctx context.Context, t *streams.Topology, config streams.Config, options Options) (_ *App, err error) {
	options.Log, options.Threads = cmp.Or(options.Log, slog.Default()), cmp.Or(options.Threads, 1)
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			stop()
		}
	}()
	if options.Properties != "" {
		if config.Client, err = loadClient(ctx, config.Client, options.Properties, options.Log); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(options.check(config), config.Check(t)); err != nil {
		return nil, err
	}
	var disk *database
	if options.StateDir != "" {
		if disk, err = openDatabase(config.ApplicationID, options); err != nil {
			return nil, err
		}
	}
	a := &App{ended: make(chan struct{})}
	var running sync.WaitGroup
	var first sync.Once
	for number := range options.Threads {
		own, th := config, &thread{}
		if own.InstanceID != "" && number > 0 {
			own.InstanceID += "-" + strconv.Itoa(number+1)
		}
		if disk != nil {
			own.Shelves = disk.shelves(number)
		}
		a.threads = append(a.threads, th)
		running.Go(func() {
			program := func(e *env.Env) env.Machine { return th.adopt(streams.NewInstance(e, t, own)) }
			if err := realio.Run(ctx, program, realio.Options{Log: options.Log}); err != nil {
				first.Do(func() { a.err = err })
			}
			stop()
		})
	}
	go func() {
		if running.Wait(); disk != nil {
			a.err = errors.Join(a.err, disk.close())
		}
		close(a.ended)
	}()
	return a, nil
}

func (o *Options) check(config streams.Config) error {
	switch {
	case o.Threads < 1 || o.Threads > maxThreads:
		return fmt.Errorf("%d threads are not from 1 to %d", o.Threads, maxThreads)
	case o.CacheBytes < 0 || o.CacheBytes > 0 && o.StateDir == "":
		return errors.New("CacheBytes must be positive, and needs a StateDir")
	case config.Shelves != nil && (o.StateDir != "" || o.Threads > 1):
		return errors.New("the Config's own Shelves can have only one thread, and no StateDir")
	}
	return nil
}

// Wait returns when all instances have committed and left their group. After an orderly end its error is nil.
func (a *App) Wait() error {
	<-a.ended
	return a.err
}

// Inspect implements [streams.Place]. Any goroutine may call it, but not a function of the topology.
func (a *App) Inspect(look func(*streams.Tasks)) {
	for _, th := range a.threads {
		th.inspect(look)
	}
}

// A thread is an instance that others can look into between its steps.
type thread struct {
	mu       sync.Mutex
	instance *streams.Instance // nil until it starts
}

func (t *thread) adopt(in *streams.Instance) env.Machine {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.instance = in
	return t
}

func (t *thread) inspect(look func(*streams.Tasks)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.instance != nil {
		t.instance.Inspect(look)
	}
}

func (t *thread) Step(event *env.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.instance.Step(event)
}

func (t *thread) Flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.instance.Flush()
}

func (t *thread) Deadline() env.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.instance.Deadline()
}
