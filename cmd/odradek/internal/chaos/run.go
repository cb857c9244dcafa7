package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"odradek/realio/cluster"
)

// reminderInterval is how often a cluster that does not heal is remarked on.
const reminderInterval = 15 * time.Second

type narrator struct{ out io.Writer }

func (n narrator) say(format string, args ...any) {
	fmt.Fprintln(n.out, time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

// Run follows the schedule until ctx ends, and may leave a fault in force then.
func Run(ctx context.Context, c *cluster.Cluster, s Schedule, out io.Writer) error {
	fmt.Fprintf(out, "Chaos strikes one broker at a time. --seed %d repeats this schedule.\n", s.Seed)
	switch s.Brokers {
	case 1:
		fmt.Fprintln(out, "A lone broker is only killed and paused. Nothing takes over, so each fault is an outage.")
	case 2:
		fmt.Fprintln(out, "Of two brokers only the first is a voter. Nothing takes over from that one, so its faults are outages.")
	}
	n, number := narrator{out}, 0
	for f := range s.faults() {
		number++
		err := sleep(ctx, s.Calm)
		if err == nil {
			err = n.settle(ctx, c) // a topic may be new, or a busy machine may have cost a broker its session
		}
		if err == nil {
			err = n.inflict(ctx, c, number, f)
		}
		if err == nil {
			err = n.settle(ctx, c)
		}
		if ctx.Err() != nil {
			break
		} else if err != nil {
			return err
		}
		n.say("all replicas are in sync")
	}
	return nil
}

func (n narrator) inflict(ctx context.Context, c *cluster.Cluster, number int, f fault) error {
	var begun, ended string
	var begin, end func(id int) error
	switch f.kind {
	case kill:
		begun, begin = "is killed, and stays down", c.Kill
		ended, end = "starts again", func(id int) error { return c.Restart(ctx, id) }
	case pause:
		begun, begin = "is paused", c.Pause
		ended, end = "resumes", c.Resume
	case isolate:
		begun, begin = "is cut off from the other brokers, but not from clients,", func(id int) error { return c.Isolate(id) }
		ended, end = "is connected again", func(int) error { c.Heal(); return nil }
	}
	if err := begin(f.broker); err != nil {
		return err
	}
	n.say("fault %d: broker %d %s for %v", number, f.broker, begun, f.length)
	if err := sleep(ctx, f.length); err != nil {
		return err
	}
	n.say("broker %d %s", f.broker, ended)
	return end(f.broker)
}

func (n narrator) settle(ctx context.Context, c *cluster.Cluster) error {
	for {
		attempt, cancel := context.WithTimeout(ctx, reminderInterval)
		err := c.Settle(attempt)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		n.say("the next fault waits for the cluster to heal (%v)", err)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
