package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/properties"
)

// propertyFlags are the three ways to give a property, each winning over the one
// before: a file, key=value, and a flag of its own.
type propertyFlags struct {
	flags      *pflag.FlagSet
	file       string
	pairs      []string
	shorthands []shorthand
}

type shorthand struct{ flag, key string }

// newPropertyFlags adds --NAME-config and --NAME-property.
func newPropertyFlags(flags *pflag.FlagSet, name, examples string) *propertyFlags {
	p := &propertyFlags{flags: flags}
	flags.StringVar(&p.file, name+"-config", "", "a properties `file`, under --"+name+"-property")
	flags.StringArrayVar(&p.pairs, name+"-property", nil, "a `key=value`, such as "+examples+"; may be repeated")
	return p
}

// newClientFlags adds the flags of every command that talks to a cluster.
func newClientFlags(flags *pflag.FlagSet) *propertyFlags {
	p := newPropertyFlags(flags, "command", "client.id=me")
	p.shorthand("bootstrap-server", "bootstrap.servers", "brokers to start from, as `host:port`,... (default "+client.DefaultBootstrap+")")
	return p
}

// shorthand adds a flag that sets one property.
func (p *propertyFlags) shorthand(flag, key, usage string) {
	p.flags.String(flag, "", usage)
	p.shorthands = append(p.shorthands, shorthand{flag, key})
}

func (p *propertyFlags) gather() *properties.Set {
	set := properties.Gather(p.file, p.pairs)
	for _, s := range p.shorthands {
		if flag := p.flags.Lookup(s.flag); flag.Changed {
			set.Put(s.key, flag.Value.String())
		}
	}
	return set
}

// finish turns the problems of properties into a wrong call.
func finish(command *cobra.Command, sets ...*properties.Set) error {
	for _, set := range sets {
		if err := set.Finish(command.ErrOrStderr()); err != nil {
			return usageError{err}
		}
	}
	return nil
}

// acceptOlderNames lets flags be given as Kafka's scripts once spelt them.
func acceptOlderNames(flags *pflag.FlagSet, current map[string]string) {
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if renamed, ok := current[name]; ok {
			name = renamed
		}
		return pflag.NormalizedName(name)
	})
}

// checkPartition refuses a negative --partition, which would pass for none.
func checkPartition(command *cobra.Command, partition int32) error {
	if command.Flags().Changed("partition") && partition < 0 {
		return usagef("--partition cannot be negative")
	}
	return nil
}

// untilInterrupted ends at the first signal, and leaves the second to end the process.
func untilInterrupted(command *cobra.Command) context.Context {
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}
