package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
)

// An action is one of the things that a command does, and the flags that go with it.
type action struct {
	name, usage  string
	needs, takes []string
}

type actions []action

// addTo gives each action its flag. It also keeps the flags in the order of their adding.
func (all actions) addTo(flags *pflag.FlagSet) {
	flags.SortFlags = false
	for _, a := range all {
		flags.Bool(a.name, false, a.usage)
	}
}

// chosen names the one that was asked for, if it has the flags that it needs and none of another's.
func (all actions) chosen(flags *pflag.FlagSet) (string, error) {
	asked := slices.DeleteFunc(slices.Clone(all), func(a action) bool { return flags.Lookup(a.name).Value.String() != "true" })
	if len(asked) != 1 {
		var names []string
		for _, a := range all {
			names = append(names, "--"+a.name)
		}
		return "", usagef("give exactly one of %s and %s", strings.Join(names[:len(names)-1], ", "), names[len(names)-1])
	}
	a := asked[0]
	for _, other := range all {
		for _, flag := range slices.Concat(other.needs, other.takes) {
			if flags.Changed(flag) && !slices.Contains(a.needs, flag) && !slices.Contains(a.takes, flag) {
				return "", usagef("--%s does not go with --%s", flag, a.name)
			}
		}
	}
	for _, flag := range a.needs {
		if !flags.Changed(flag) {
			return "", usagef("--%s needs --%s", a.name, flag)
		}
	}
	return a.name, nil
}

// administer connects to the cluster that the flags name, for the time of one job.
func (p *propertyFlags) administer(command *cobra.Command, job func(context.Context, client.Session) error) error {
	clientProperties := p.gather()
	cluster := client.Configure(clientProperties, "odradek-"+command.Name())
	if err := finish(command, clientProperties); err != nil {
		return err
	}
	connection, err := cluster.Connect(command.Context())
	if err != nil {
		return err
	}
	defer connection.Close()
	return job(command.Context(), client.Session{
		Client: connection, Timeout: cluster.RequestTimeout, Out: command.OutOrStdout(), Warnings: command.ErrOrStderr(),
	})
}

// count is how many of the conditions hold.
func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}
