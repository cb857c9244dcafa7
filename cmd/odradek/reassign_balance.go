package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/reassign"
)

// goalFlags make a plan where the actions take one. They go with each other, and with --execute.
var goalFlags = actions{{name: "balance"}, {name: "drain"}}

func (f *reassignFlags) rebalance(command *cobra.Command) (err error) {
	flags, asked := command.Flags(), "balance"
	goal := reassign.Goal{Balance: f.balance, IgnoreRacks: f.ignoreRacks}
	if flags.Changed("drain") {
		asked = "drain"
		if goal.Drain, err = reassign.ParseBrokers(f.drain); err != nil {
			return usagef("--drain: %w", err)
		}
	}
	for _, a := range reassignActions {
		for _, flag := range slices.Concat([]string{a.name}, a.needs, a.takes) {
			if flags.Changed(flag) && !slices.Contains([]string{"execute", "throttle", "disable-rack-aware"}, flag) {
				return usagef("--%s does not go with --%s", flag, asked)
			}
		}
	}
	if execute, _ := flags.GetBool("execute"); !execute {
		return f.client.administer(command, func(ctx context.Context, s client.Session) error { return reassign.Propose(ctx, s, goal) })
	}

	var run reassign.Run
	if flags.Changed("throttle") {
		if run.BytesPerSecond = &f.limits.BytesPerSecond; f.limits.BytesPerSecond == 0 {
			return usagef("--throttle 0 would never finish; -1 is no limit")
		}
	}
	if bar := newProgress(); bar != nil {
		run.Progress, run.Done = bar.show, bar.clear
	}
	return f.client.administer(command, func(_ context.Context, s client.Session) error {
		return reassign.Rebalance(untilInterrupted(command), s, goal, run)
	})
}
