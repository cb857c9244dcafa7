package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	machines "odradek/node"
	"odradek/node/config"
	"odradek/node/env"
	"odradek/realio"
	"odradek/realio/internal/fault"
)

type node struct {
	id       int
	address  string
	voter    string // its controller's address, or empty
	settings *config.Server
	log      *slog.Logger

	stop    context.CancelFunc // nil while it does not run
	process *fault.Process
	ended   chan error
}

// retryPause is how long a node waits for a port or a lock of its last life.
// A child that this process has just forked holds them until it has been executed.
const retryPause = 200 * time.Millisecond

func (c *Cluster) run(n *node, attempts int) {
	ctx, stop := context.WithCancel(context.Background())
	n.stop, n.process, n.ended = stop, c.network.NewProcess(n.id), make(chan error, 1)
	go func() {
		err := n.serve(ctx)
		for ; attempts > 1 && (errors.Is(err, env.ErrAddressInUse) || errors.Is(err, env.ErrLocked)); attempts-- {
			time.Sleep(retryPause)
			err = n.serve(ctx)
		}
		n.process.Close()
		if ctx.Err() == nil {
			c.failOnce.Do(func() { close(c.failed) })
		}
		n.ended <- err
	}()
}

// serve is [realio.Serve] within reach of faults.
func (n *node) serve(ctx context.Context) error {
	return realio.Run(ctx, n.process.Wrap(machines.New(n.settings)), realio.Options{
		Log:                n.log,
		NetworkThreads:     n.settings.NetworkThreads,
		SendBufferBytes:    n.settings.SendBufferBytes,
		ReceiveBufferBytes: n.settings.ReceiveBufferBytes,
	})
}

func (n *node) beginToStop() {
	if n.stop != nil {
		n.stop()
		n.process.Resume()
	}
}

func (n *node) end() error {
	if n.stop == nil {
		return nil
	}
	n.beginToStop()
	n.stop = nil
	if err := <-n.ended; err != nil {
		return fmt.Errorf("node %d: %w", n.id, err)
	}
	return nil
}
