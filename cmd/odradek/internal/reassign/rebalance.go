package reassign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// DefaultBytesPerSecond throttles a [Run] that names no rate.
const DefaultBytesPerSecond = 50_000_000

// A Run says how a plan is carried out.
type Run struct {
	// BytesPerSecond is no limit if it is negative. Nil is the default for new moves, and leaves those under way as they are.
	BytesPerSecond *int64
	// Progress, unless it is nil, is told how far the moves are. Done ends its display.
	Progress func(share float64, text string)
	Done     func()
}

// Propose prints the plan that meets a goal.
func Propose(ctx context.Context, s client.Session, goal Goal) error {
	_, plan, err := propose(ctx, s, goal)
	if len(plan) > 0 && err == nil {
		fmt.Fprintln(s.Out, "Nothing has been changed. Add --execute to carry it out.")
	}
	return err
}

func propose(ctx context.Context, s client.Session, goal Goal) (survey, Plan, error) {
	v, err := takeSurvey(ctx, s)
	if err != nil {
		return v, nil, err
	}
	held, _ := v.bound.loads()
	for _, id := range without(goal.Drain, v.live.NodeIDs()) {
		if held[id] == 0 && len(v.moving) == 0 {
			fmt.Fprintf(s.Warnings, "warning: broker %d is not live, and has no replica\n", id)
		}
	}
	plan, err := v.plan(goal)
	if err != nil {
		return v, nil, err
	}
	if len(v.moving) > 0 {
		fmt.Fprintf(s.Out, "Counting on %d %s under way.\n", len(v.moving), plural("reassignment", len(v.moving)))
	}
	if len(plan) == 0 {
		fmt.Fprintln(s.Out, "No further move is needed.")
		return v, plan, nil
	}
	return v, plan, v.show(s, plan, measure(ctx, s, plan))
}

// Rebalance prints the plan that meets a goal, carries it out, and removes the
// throttles. After an interruption, the same call takes the work up again.
func Rebalance(ctx context.Context, s client.Session, goal Goal, run Run) error {
	v, plan, err := propose(ctx, s, goal)
	if err != nil {
		return err
	}
	if len(plan) > 0 && len(v.moving) > 0 {
		return errors.New("a reassignment with another aim is under way: wait for it, or --cancel it")
	}
	awaited := maps.Clone(plan)
	for p := range v.moving {
		if target, visible := v.bound[p]; visible {
			awaited[p] = target
		}
	}
	if err = start(ctx, s, v, plan, run.BytesPerSecond); err == nil {
		v, err = follow(ctx, s, awaited, movesOf(plan, v.bound, v.moving), run)
	}
	if err == nil {
		return conclude(context.WithoutCancel(ctx), s, v, goal, awaited)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if len(awaited) == 0 {
		return err
	}
	return fmt.Errorf("%w\n%s", err, waysOn(awaited))
}

func start(ctx context.Context, s client.Session, v survey, plan Plan, rate *int64) error {
	if rate == nil && len(plan) > 0 {
		rate = new(int64(DefaultBytesPerSecond))
	}
	moves := movesOf(plan, v.bound, v.moving)
	maps.DeleteFunc(moves, func(_ client.Partition, m move) bool { return len(m.to) == 0 })
	if rate != nil && *rate >= 0 && len(moves) > 0 {
		if err := throttle(ctx, s, moves, *rate); err != nil {
			return err
		}
	}
	if len(plan) == 0 {
		return nil
	}
	// A broker that has not heard of the end of a move still lists its old replicas with
	// the new. A controller that can be asked to refuses a plan that was made from that.
	version, err := s.MaxVersion(ctx, kmsg.AlterPartitionAssignments)
	if err != nil {
		return err
	}
	started, err := alter(ctx, s, plan, version < 1)
	if len(started) > 0 {
		fmt.Fprintf(s.Out, "Started %d %s.\n", len(started), plural("reassignment", len(started)))
	}
	return err
}

// waysOn saves the plan, which a cancellation needs.
func waysOn(plan Plan) string {
	lines := "The moves that have started go on, and their throttles stay.\nTo follow them to the end, repeat this command.\n"
	file, err := os.CreateTemp("", "odradek-plan-*.json")
	if err == nil {
		_, err = fmt.Fprintln(file, plan)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Sprintf("%sTo cancel them, give this plan to --cancel (it could not be saved: %v):\n%s", lines, err, plan)
	}
	return lines + "To cancel them, run this with the same connection flags:\n  odradek reassign --cancel --reassignment-json-file " + file.Name()
}
