package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/configs"
	"odradek/cmd/odradek/internal/properties"
)

var configsActions = actions{
	{"describe", "show settings", nil, []string{"all"}},
	{"alter", "change settings", nil, []string{"add-config", "add-config-file", "delete-config"}},
}

type configsFlags struct {
	*pflag.FlagSet
	kind, name, topic, broker, group string
	entityDefault, brokerDefaults    bool
	all                              bool
	added, deleted                   []string
	file                             string
	client                           *propertyFlags
}

func newConfigsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "configs (--describe | --alter)",
		Short: "Show and change the settings of topics, brokers and groups",
		Example: `  odradek configs --alter --topic orders --add-config min.insync.replicas=2
  odradek configs --describe --entity-type brokers --entity-name 1 --all`,
		Args: cobra.NoArgs,
	}
	f := &configsFlags{FlagSet: command.Flags()}
	configsActions.addTo(f.FlagSet)
	f.StringVar(&f.kind, "entity-type", "", "the `type`: topics, brokers or groups")
	f.StringVar(&f.name, "entity-name", "", "a topic's `name` or a broker's or a group's id; without it, --describe shows all of the type")
	f.BoolVar(&f.entityDefault, "entity-default", false, "the default of all brokers")
	f.StringVar(&f.topic, "topic", "", "short for --entity-type topics --entity-name `name`")
	f.StringVar(&f.broker, "broker", "", "short for --entity-type brokers --entity-name `id`")
	f.StringVar(&f.group, "group", "", "short for --entity-type groups --entity-name `id`")
	f.BoolVar(&f.brokerDefaults, "broker-defaults", false, "short for --entity-type brokers --entity-default")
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
	entity, single, err := f.entity()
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
	if !single {
		return usagef("--alter needs --entity-name or --entity-default")
	}
	changes, err := f.changes()
	if err != nil {
		return err
	}
	return f.client.administer(command, func(ctx context.Context, s client.Session) error {
		return configs.Alter(ctx, s, entity, changes)
	})
}

// entity returns the one that was named, or only its kind if single is false.
func (f *configsFlags) entity() (e configs.Entity, single bool, err error) {
	named, isDefault := f.Changed("entity-name"), f.entityDefault
	switch {
	case count(f.Changed("entity-type"), f.Changed("topic"), f.Changed("broker"), f.Changed("group"), f.brokerDefaults) != 1:
		return e, false, usagef("give exactly one of --entity-type, --topic, --broker, --group and --broker-defaults")
	case (named || isDefault) && !f.Changed("entity-type"):
		return e, false, usagef("--entity-name and --entity-default go with --entity-type")
	case named && isDefault:
		return e, false, usagef("--entity-name and --entity-default exclude each other")
	case f.Changed("topic"):
		e, named = configs.Entity{Kind: configs.Topic, Name: f.topic}, true
	case f.Changed("broker"):
		e, named = configs.Entity{Kind: configs.Broker, Name: f.broker}, true
	case f.Changed("group"):
		e, named = configs.Entity{Kind: configs.Group, Name: f.group}, true
	case f.brokerDefaults:
		e.Kind, isDefault = configs.Broker, true
	case f.kind == "topics":
		e = configs.Entity{Kind: configs.Topic, Name: f.name}
	case f.kind == "brokers":
		e = configs.Entity{Kind: configs.Broker, Name: f.name}
	case f.kind == "groups":
		e = configs.Entity{Kind: configs.Group, Name: f.name}
	default:
		return e, false, usagef("--entity-type is %q, and this release has only topics, brokers and groups", f.kind)
	}
	e.Name, err = entityName(e, named, isDefault)
	return e, named || isDefault, err
}

// entityName keeps an empty name, as from an unset shell variable, from meaning all brokers.
func entityName(e configs.Entity, named, isDefault bool) (string, error) {
	switch {
	case e.Kind != configs.Broker && isDefault:
		return "", usagef("%ss have no --entity-default: they inherit from the brokers", e.Kind)
	case named && e.Name == "":
		return "", usagef("the name of the %s is empty", e.Kind)
	case named && e.Kind == configs.Broker:
		id, err := client.ParseBroker(e.Name)
		if err != nil {
			return "", usageError{err}
		}
		return client.JoinBrokers(id), nil
	}
	return e.Name, nil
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
