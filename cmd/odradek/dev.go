package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/chaos"
	"odradek/node/env"
	"odradek/realio/cluster"
)

// maxDevBrokers catches a slip of the finger before it opens thousands of ports.
const maxDevBrokers = 32

func newDevCommand() *cobra.Command {
	var o cluster.Options
	var overrides []string
	var level, format string
	var faults chaosFlags
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run a cluster on this machine",
		Long: "Run a replicated cluster in one process, on the loopback address. Its data is removed at the\n" +
			"end unless --dir is given. SIGTERM or Ctrl-C shuts it down cleanly.\n\n" +
			"With --chaos it kills, pauses and isolates one broker at a time, and says what it does. A program\n" +
			"that writes with acks=all loses nothing by that.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if o.Nodes < 1 || o.Nodes > maxDevBrokers {
				return usagef("--brokers must be from 1 to %d", maxDevBrokers)
			}
			if last := math.MaxUint16 - o.Nodes + 1; o.FirstPort < 0 || o.FirstPort > last {
				return usagef("--port must be from 0 to %d", last)
			}
			if last := math.MaxUint16 - o.Nodes + 1; o.FirstHTTPPort < 0 || o.FirstHTTPPort > last {
				return usagef("--http-port must be from 0 to %d", last)
			}
			if !command.Flags().Changed("http-port") && (o.FirstPort == 0 || !areFree(o.FirstHTTPPort, o.Nodes)) {
				o.FirstHTTPPort = 0
			}
			ctx, log := untilInterrupted(command), command.ErrOrStderr()
			if !command.Flags().Changed("log-level") {
				log = untilDone{log, ctx.Done()}
			}
			schedule, err := faults.schedule(command.Flags(), o.Nodes)
			if err != nil {
				return err
			}
			if schedule != nil && !command.Flags().Changed("log-level") {
				level = "error" // each fault would be buried in the brokers' warnings of it
			}
			if o.Log, err = newLogger(log, level, format); err != nil {
				return err
			}
			if o.Overrides, err = parseOverrides(overrides); err != nil {
				return err
			}
			if schedule != nil {
				o.Overrides = chaos.WithTimeouts(o.Overrides)
			}
			return runDev(ctx, o, schedule, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&o.Nodes, "brokers", 3, "the `number` of brokers")
	flags.IntVar(&o.FirstPort, "port", 9092, "the first broker's `port`, which the others' follow; 0 takes free ones")
	flags.IntVar(&o.FirstHTTPPort, "http-port", 8081, "the same for the console, the metrics and the schema registry; free ones if the default `port` is taken, or with --port 0")
	flags.StringVar(&o.Dir, "dir", "", "a `directory` that keeps the data from one run to the next")
	flags.StringArrayVar(&overrides, "override", nil, "a `key=value` of server.properties for every broker; may be repeated")
	faults.addTo(flags)
	flags.StringVar(&level, "log-level", "warn", "debug, info, warn or error; --chaos makes error the default")
	flags.StringVar(&format, "log-format", "text", "text or json")
	return command
}

// areFree reports whether a run of loopback's ports could be bound.
func areFree(first, count int) bool {
	for port := first; port < first+count; port++ {
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		if err != nil || listener.Close() != nil {
			return false
		}
	}
	return true
}

// untilDone keeps quiet about nodes that stop together and warn of each other's absence.
type untilDone struct {
	out  io.Writer
	done <-chan struct{}
}

func (u untilDone) Write(line []byte) (int, error) {
	select {
	case <-u.done:
		return len(line), nil
	default:
		return u.out.Write(line)
	}
}

func runDev(ctx context.Context, o cluster.Options, schedule *chaos.Schedule, out io.Writer) (err error) {
	fate := "is kept"
	if o.Dir == "" {
		if o.Dir, err = os.MkdirTemp("", "odradek-dev-"); err != nil {
			return err
		}
		defer func() { err = multierr.Append(err, os.RemoveAll(o.Dir)) }()
		fate = "is removed at the end"
	}
	c, err := cluster.Start(ctx, o)
	switch {
	case errors.Is(err, context.Canceled):
		return nil
	case errors.Is(err, env.ErrAddressInUse):
		return fmt.Errorf("%w; stop what listens there, or choose other ports with --port and --http-port", err)
	case err != nil:
		return err
	}
	fmt.Fprintf(out, "The cluster is ready. Its data is in %s, and %s. Ctrl-C stops it.\nbootstrap.servers=%s\nschema.registry.url=%s\nThe console is at %s/console\n",
		o.Dir, fate, c.Bootstrap(), c.Registry(), c.URLs()[0])
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-ctx.Done():
		case <-c.Failed():
			cancel()
		}
	}()
	if schedule != nil {
		err = chaos.Run(ctx, c, *schedule, out)
	} else {
		<-ctx.Done()
	}
	return cmp.Or(c.Close(), err) // a node's own error says more
}
