package main

import (
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/configs"
	"odradek/cmd/odradek/internal/quotas"
)

// An entityType is a value of --entity-type without its s, which is also the name of its short flag.
type entityType string

var (
	// entityTypes is in the order in which Kafka's tool takes the short flags.
	entityTypes   = []entityType{"topic", "client", "user", "broker", "ip", "group"}
	resourceKinds = map[entityType]configs.Kind{"topic": configs.Topic, "broker": configs.Broker, "group": configs.Group}
	clientKinds   = map[entityType]quotas.Kind{"user": quotas.User, "client": quotas.Client, "ip": quotas.IP}
)

func (t entityType) hasDefault() bool { return t != "topic" && t != "group" }

// A namedEntity is one of a type, its default, or without a name all of it.
type namedEntity struct {
	of   entityType
	name *entityName
}

type entityName struct {
	text      string
	isDefault bool
}

// entityFlags are the long and the short way to name what configs acts on.
type entityFlags struct {
	types []string
	names []entityName // of --entity-name and --entity-default, which go with the types by position
}

func (e *entityFlags) addTo(flags *pflag.FlagSet) {
	flags.StringArrayVar(&e.types, "entity-type", nil, "the `type`: topics, brokers, groups, users, clients or ips; users and clients may be given together")
	flags.Func("entity-name", "the `name`, id or address, once for each type; without it, --describe shows all of the type", func(name string) error {
		e.names = append(e.names, entityName{text: name})
		return nil
	})
	flags.BoolFunc("entity-default", "in place of a name, the default of all brokers, users, clients or ips", func(value string) error {
		wanted, err := strconv.ParseBool(value)
		if wanted {
			e.names = append(e.names, entityName{isDefault: true})
		}
		return err
	})
	for _, t := range entityTypes {
		short := "short for --entity-type " + string(t) + "s"
		flags.String(string(t), "", short+" --entity-name `name`")
		if t.hasDefault() {
			flags.Bool(string(t)+"-defaults", false, short+" --entity-default")
		}
	}
}

// named returns one entity, or a user and a client.
func (e *entityFlags) named(flags *pflag.FlagSet) ([]namedEntity, error) {
	named := shortlyNamed(flags)
	if len(named) > 0 && len(e.types)+len(e.names) > 0 {
		return nil, usagef("--entity-type, --entity-name and --entity-default do not go with a short flag such as --topic")
	}
	if len(e.names) > len(e.types) {
		return nil, usagef("each --entity-name or --entity-default needs an --entity-type of its own")
	}
	for i, word := range e.types {
		at := slices.IndexFunc(entityTypes, func(t entityType) bool { return string(t)+"s" == word })
		if at < 0 {
			return nil, usagef("--entity-type is %q, and must be topics, brokers, groups, users, clients or ips", word)
		}
		if named = append(named, namedEntity{of: entityTypes[at]}); i < len(e.names) {
			named[i].name = &e.names[i]
		}
	}
	has := func(t entityType) bool {
		return slices.ContainsFunc(named, func(n namedEntity) bool { return n.of == t })
	}
	if pair := len(named) == 2 && has("user") && has("client"); len(named) != 1 && !pair {
		return nil, usagef("give exactly one of --entity-type and the short flags such as --topic; only a user and a client go together")
	}
	for _, n := range named {
		switch {
		case n.name == nil:
		case n.name.isDefault && !n.of.hasDefault():
			return nil, usagef("%ss have no --entity-default: they inherit from the brokers", n.of)
		case !n.name.isDefault && n.name.text == "": // as from an unset shell variable, which must not mean everybody
			return nil, usagef("the name of the %s is empty", n.of)
		}
	}
	return named, nil
}

func shortlyNamed(flags *pflag.FlagSet) []namedEntity {
	var named, defaults []namedEntity
	for _, t := range entityTypes {
		if flag := flags.Lookup(string(t)); flag.Changed {
			named = append(named, namedEntity{t, &entityName{text: flag.Value.String()}})
		}
		if t.hasDefault() && flags.Lookup(string(t)+"-defaults").Value.String() == "true" {
			defaults = append(defaults, namedEntity{t, &entityName{isDefault: true}})
		}
	}
	return append(named, defaults...)
}

// asClients returns nil for a topic, a broker or a group.
func asClients(named []namedEntity) (who quotas.Entity) {
	for _, n := range named {
		switch kind, ofClients := clientKinds[n.of]; {
		case !ofClients:
		case n.name == nil:
			who = append(who, quotas.Part{Kind: kind, Every: true})
		default:
			who = append(who, quotas.Part{Kind: kind, Name: n.name.text})
		}
	}
	return who
}

func (n namedEntity) asResource() (configs.Entity, error) {
	e := configs.Entity{Kind: resourceKinds[n.of]}
	if n.name == nil || n.name.isDefault {
		return e, nil
	}
	if e.Name = n.name.text; e.Kind == configs.Broker {
		id, err := client.ParseBroker(e.Name)
		if err != nil {
			return e, usageError{err}
		}
		e.Name = client.JoinBrokers(id)
	}
	return e, nil
}
