package contract

import (
	"fmt"
	"testing"

	"odradek/node/env"
	"odradek/sim"
)

func TestTheModelOfZooKeeperKeepsTheContract(t *testing.T) {
	for _, c := range clauses {
		t.Run(c.name, func(t *testing.T) {
			for seed := range uint64(seeds) {
				c.holdsIn(t, fmt.Sprint("seed ", seed), func(program func([]string, func(bool)) env.Program) error {
					return sim.RunWithZooKeeper(seed, program)
				})
			}
		})
	}
}
