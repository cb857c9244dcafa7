package main

import (
	"math/rand/v2"
	"time"

	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/chaos"
)

type chaosFlags struct {
	on   bool
	seed uint64
	calm time.Duration
}

func (f *chaosFlags) addTo(flags *pflag.FlagSet) {
	flags.BoolVar(&f.on, "chaos", false, "kill, pause and isolate brokers on a seeded schedule")
	flags.Uint64Var(&f.seed, "seed", 0, "the `number` that the schedule follows from (default a new one)")
	flags.DurationVar(&f.calm, "calm", 5*time.Second, "the `time` that the cluster is left whole before each fault")
}

// schedule is nil without --chaos.
func (f *chaosFlags) schedule(flags *pflag.FlagSet, brokers int) (*chaos.Schedule, error) {
	switch {
	case !f.on && (flags.Changed("seed") || flags.Changed("calm")):
		return nil, usagef("--seed and --calm need --chaos")
	case !f.on:
		return nil, nil
	case f.calm < 0:
		return nil, usagef("--calm cannot be negative")
	case !flags.Changed("seed"):
		f.seed = rand.Uint64N(1_000_000) // short enough to type
	}
	return &chaos.Schedule{Seed: f.seed, Brokers: brokers, Calm: f.calm}, nil
}
