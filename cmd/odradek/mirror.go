package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/properties"
	"odradek/node/client"
	"odradek/node/config"
	"odradek/node/mirror"
	"odradek/realio"
)

type mirrorFlags struct {
	overrides, targets      []string
	finish, status, asJSON  bool
	level, format           string
	simple                  *pflag.FlagSet // that stand in for a file
	from, to, prefix        string
	fromConfig, toConfig    string
	topics, groups, name    string
	keepOffsets, keepSchema bool
}

func newMirrorCommand() *cobra.Command {
	f := &mirrorFlags{simple: pflag.NewFlagSet("", pflag.ContinueOnError)}
	command := &cobra.Command{
		Use:   "mirror (mm2.properties | --from HOST:PORT --to HOST:PORT)",
		Short: "Copy topics and groups from one cluster to another",
		Long: "Copy topics, exactly once, with their settings, their ACLs and their groups' offsets, between clusters of\n" +
			"Odradek or Apache Kafka. It takes MirrorMaker 2's properties, or flags for one flow under the same names.\n" +
			"It keeps its place on the target, so it can be killed and started anywhere. A second copy takes over from the first.",
		Example: `  odradek mirror mm2.properties
  odradek mirror --from kafka1:9092 --to odradek1:9092 --topics 'orders.*' --keep-offsets
  odradek mirror mm2.properties --status
  odradek mirror mm2.properties --finish`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags, simple := command.Flags(), f.simple
	flags.SortFlags, simple.SortFlags = false, false
	simple.StringVar(&f.from, "from", "", "brokers of the source, as `host:port`,...")
	simple.StringVar(&f.to, "to", "", "brokers of the target, as `host:port`,...")
	simple.StringVar(&f.fromConfig, "from-config", "", "a properties `file` with the source's security.protocol, ssl.* and sasl.*")
	simple.StringVar(&f.toConfig, "to-config", "", "such a `file` for the target")
	simple.StringVar(&f.topics, "topics", ".*", "the topics to copy, as regular `expressions` with commas between them")
	simple.StringVar(&f.groups, "groups", ".*", "the groups whose offsets to copy, as such `expressions`")
	simple.StringVar(&f.prefix, "prefix", "", "name the copy of orders `NAME`.orders, and not orders")
	simple.StringVar(&f.name, "name", "", "a `word` that tells this mirror from others into the same target")
	simple.BoolVar(&f.keepOffsets, "keep-offsets", false, "give every record the offset that it has in the source; the target must be Odradek")
	simple.BoolVar(&f.keepSchema, "schemas", false, "copy _schemas under its own name, whatever --topics and --prefix say")
	flags.AddFlagSet(simple)
	flags.StringArrayVar(&f.overrides, "override", nil, "a `key=value` that wins over the file or the flags; may be repeated")
	flags.StringSliceVar(&f.targets, "clusters", nil, "run only the flows into these `aliases`")
	flags.BoolVar(&f.status, "status", false, "print each partition's lag, and what the mirror has trouble with")
	flags.BoolVar(&f.asJSON, "json", false, "print that as a JSON object for each flow")
	flags.BoolVar(&f.finish, "finish", false, "copy until the source stands still, then end the mirroring for good and open the copies to producers")
	flags.StringVar(&f.level, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&f.format, "log-format", "text", "text or json")
	return command
}

func (f *mirrorFlags) run(command *cobra.Command, files []string) error {
	log, err := newLogger(command.ErrOrStderr(), f.level, f.format)
	switch {
	case err != nil:
		return err
	case f.status && f.finish:
		return usagef("give --status or --finish, and not both")
	case f.asJSON && !f.status:
		return usagef("--json needs --status")
	}
	given, err := f.properties(files)
	if err != nil {
		return err
	}
	ctx := untilInterrupted(command)
	m, notices, err := mirror.Load(given, f.targets, func(options client.Options, route config.Route) (client.Options, error) {
		return realio.Secure(ctx, options, route)
	})
	for _, notice := range notices {
		if err == nil && !f.status { // a mistake leaves keys unread that would have had an effect
			log.Warn(notice)
		}
	}
	switch faults := multierr.Errors(err); {
	case len(faults) > 1:
		return usagef("%d settings are wrong:\n%w", len(faults), errors.Join(faults...))
	case err != nil:
		return usageError{err}
	case f.status:
		var reports []mirror.Report
		err := realio.Run(ctx, m.Inspect(func(r mirror.Report) { reports = append(reports, r) }), realio.Options{Log: log})
		return errors.Join(printMirrorStatus(command.OutOrStdout(), reports, f.asJSON), err)
	case f.finish:
		return realio.Run(ctx, m.Finish(), realio.Options{Log: log})
	}
	return realio.Run(ctx, m.Copy(), realio.Options{Log: log})
}

func (f *mirrorFlags) properties(files []string) (given []config.Property, err error) {
	var used []string
	f.simple.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			used = append(used, "--"+flag.Name)
		}
	})
	switch {
	case len(files) > 0 && len(used) > 0:
		return nil, usagef("%s cannot go with a file; put it there, or use --override", used[0])
	case len(files) > 0:
		given, err = properties.ReadFile(files[0])
	case f.from == "" && f.fromConfig == "", f.to == "" && f.toConfig == "":
		return nil, usagef("give a properties file, or --from and --to")
	default:
		given, err = f.oneFlow()
	}
	if err != nil {
		return nil, err
	}
	overriding, err := parseOverrides(f.overrides)
	return append(given, overriding...), err
}

// oneFlow returns the properties that the simple flags stand for.
func (f *mirrorFlags) oneFlow() (given []config.Property, err error) {
	const target = "target"
	source, policy := "source", "IdentityReplicationPolicy"
	if f.prefix != "" {
		source, policy = f.prefix, "DefaultReplicationPolicy"
	}
	if source == target || strings.Contains(source, ",") {
		return nil, usagef("--prefix cannot be %q", source)
	}
	for _, side := range [][2]string{{source, f.fromConfig}, {target, f.toConfig}} {
		if alias, file := side[0], side[1]; file != "" {
			own, err := properties.ReadFile(file)
			if err != nil {
				return nil, err
			}
			for _, p := range own {
				given = append(given, config.Property{Key: alias + "." + p.Key, Value: p.Value, Origin: p.Origin})
			}
		}
	}
	put := func(flag, key, value string) {
		if value != "" || flag != "from" && flag != "to" {
			given = append(given, config.Property{Key: key, Value: value, Origin: "--" + flag})
		}
	}
	put("prefix", "clusters", source+","+target)
	put("prefix", source+"->"+target+".enabled", "true")
	put("prefix", "replication.policy.class", policy)
	put("from", source+".bootstrap.servers", f.from)
	put("to", target+".bootstrap.servers", f.to)
	put("topics", "topics", f.topics)
	put("groups", "groups", f.groups)
	put("groups", "groups.exclude", "console-consumer-.*") // MirrorMaker 2 also leaves out those of Connect's sinks
	put("groups", "sync.group.offsets.enabled", fmt.Sprint(f.groups != ""))
	put("name", "name", f.name)
	put("keep-offsets", "keep.offsets", fmt.Sprint(f.keepOffsets))
	put("schemas", "sync.schemas.enabled", fmt.Sprint(f.keepSchema))
	return given, nil
}
