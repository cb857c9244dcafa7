package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/configs"
	"odradek/cmd/odradek/internal/properties"
	"odradek/cmd/odradek/internal/quotas"
)

var configsActions = actions{
	{"describe", "show settings", nil, []string{"all"}},
	{"alter", "change settings", nil, []string{"add-config", "add-config-file", "delete-config"}},
}

type configsFlags struct {
	*pflag.FlagSet
	entities       entityFlags
	all            bool
	added, deleted []string
	file           string
	client         *propertyFlags
}

func newConfigsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "configs (--describe | --alter)",
		Short: "Show and change the settings of topics, brokers and groups, quotas, and SCRAM users",
		Example: `  odradek configs --alter --topic orders --add-config min.insync.replicas=2
  odradek configs --describe --entity-type brokers --entity-name 1 --all
  odradek configs --alter --user alice --add-config 'SCRAM-SHA-512=[iterations=8192,password=secret]'
  odradek configs --alter --user alice --client-defaults --add-config producer_byte_rate=1048576`,
		Args: cobra.NoArgs,
	}
	f := &configsFlags{FlagSet: command.Flags()}
	configsActions.addTo(f.FlagSet)
	f.entities.addTo(f.FlagSet)
	f.BoolVar(&f.all, "all", false, "show inherited settings too")
	f.StringArrayVar(&f.added, "add-config", nil, "`settings` to give, as in a=1,b=[x,y]")
	f.StringVar(&f.file, "add-config-file", "", "a properties `file` of settings to give")
	f.StringArrayVar(&f.deleted, "delete-config", nil, "`names` of settings to take back, as in a,b")
	f.client = newClientFlags(f.FlagSet)
	command.RunE = f.run
	return command
}

func (f *configsFlags) run(command *cobra.Command, _ []string) error {
	chosen, err := configsActions.chosen(f.FlagSet)
	if err != nil {
		return err
	}
	named, err := f.entities.named(f.FlagSet)
	if err != nil {
		return err
	}
	single := !slices.ContainsFunc(named, func(e namedEntity) bool { return e.name == nil })
	if chosen == "alter" && !single {
		return usagef("--alter needs --entity-name or --entity-default for each --entity-type")
	}
	if who := asClients(named); who != nil {
		return f.runOnClients(command, chosen, who)
	}
	entity, err := named[0].asResource()
	if err != nil {
		return err
	}
	if chosen == "describe" {
		return f.client.administer(command, func(ctx context.Context, s client.Session) (err error) {
			entities := []configs.Entity{entity}
			if !single {
				if entities, err = configs.All(ctx, s, entity.Kind); err != nil {
					return err
				}
			}
			return configs.Describe(ctx, s, entities, f.all)
		})
	}
	changes, err := f.changes()
	if err != nil {
		return err
	}
	return f.client.administer(command, func(ctx context.Context, s client.Session) error {
		return configs.Alter(ctx, s, entity, changes)
	})
}

// runOnClients is for users, client ids and addresses, which have quotas and credentials in place of settings.
func (f *configsFlags) runOnClients(command *cobra.Command, chosen string, who quotas.Entity) error {
	if chosen == "describe" {
		return f.client.administer(command, func(ctx context.Context, s client.Session) error { return quotas.Describe(ctx, s, who) })
	}
	changes, err := f.changes()
	if err != nil {
		return err
	}
	alteration, err := quotas.Parse(who, changes)
	if err != nil {
		return usageError{err}
	}
	return f.client.administer(command, alteration.Apply)
}

func (f *configsFlags) changes() (configs.Changes, error) {
	changes := configs.Changes{}
	if f.Changed("add-config-file") {
		if f.Changed("add-config") {
			return nil, usagef("--add-config and --add-config-file exclude each other")
		}
		given, err := properties.ReadFile(f.file)
		if err != nil {
			return nil, err
		}
		for _, p := range given {
			changes[p.Key] = &p.Value
		}
	}
	for _, list := range f.added {
		if err := changes.Add(list); err != nil {
			return nil, usagef("--add-config: %w", err)
		}
	}
	for _, list := range f.deleted {
		if err := changes.Delete(list); err != nil {
			return nil, usagef("--delete-config: %w", err)
		}
	}
	if len(changes) == 0 {
		return nil, usagef("--alter needs a setting in --add-config, --add-config-file or --delete-config")
	}
	return changes, nil
}
