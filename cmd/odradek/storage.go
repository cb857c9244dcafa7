package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/storage"
	"odradek/node/config"
)

func newStorageCommand() *cobra.Command {
	command := &cobra.Command{Use: "storage", Short: "Take Kafka's format step, for scripts that have one"}
	command.AddCommand(newFormatCommand(), &cobra.Command{
		Use: "random-uuid", Short: "Print a new cluster id", Args: cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) { fmt.Fprintln(command.OutOrStdout(), storage.RandomUUID()) },
	})
	return command
}

type formatFlags struct {
	source                      settingsSource
	file, clusterID, founders   string
	ignoreFormatted, standalone bool
}

func newFormatCommand() *cobra.Command {
	f := new(formatFlags)
	command := &cobra.Command{
		Use:   "format --config server.properties --cluster-id ID",
		Short: "Check a node's settings, create its directories, and choose its cluster id",
		Long: "Check a node's settings, create its directories, and choose its cluster id. A node does not need\n" +
			"this. Only a cluster with one voter takes the id: any other makes its own.",
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.file, "config", "c", "", "the node's properties `file`")
	flags.StringVarP(&f.clusterID, "cluster-id", "t", "", "the cluster's `id`, such as one from random-uuid")
	flags.BoolVarP(&f.ignoreFormatted, "ignore-formatted", "g", false, "pass over directories that are formatted")
	flags.BoolVarP(&f.standalone, "standalone", "s", false, "check that the settings make this node the only voter")
	flags.StringVarP(&f.founders, "initial-controllers", "I", "", "check that the settings list as many voters as this `list` has")
	flags.BoolP("no-initial-controllers", "N", false, "accepted for Kafka's sake: the voters are those of the settings")
	flags.StringP("release-version", "r", "", "accepted for Kafka's sake, with a warning")
	flags.StringArrayP("feature", "f", nil, "accepted for Kafka's sake, with a warning")
	flags.StringArrayP("add-scram", "S", nil, "")
	flags.Lookup("add-scram").Hidden = true // it is known only to be refused with a reason
	f.source.addEnvironmentFlag(flags)
	command.MarkFlagsMutuallyExclusive("standalone", "initial-controllers", "no-initial-controllers")
	return command
}

func (f *formatFlags) run(command *cobra.Command, _ []string) error {
	flags, warnings := command.Flags(), command.ErrOrStderr()
	switch err := config.CheckClusterID(f.clusterID); {
	case f.file == "" || f.clusterID == "":
		return usagef("give --config and --cluster-id")
	case err != nil:
		return usagef("--cluster-id: %w", err)
	case flags.Changed("add-scram"):
		return usagef("--add-scram: the login in the nodes' own sasl.jaas.config works without it; add other users with configs --alter --user once the cluster runs")
	}
	settings, err := f.source.load([]string{f.file}, func(notice config.Notice) {
		if notice.Warning {
			fmt.Fprintln(warnings, "warning:", notice.Text)
		}
	})
	if err != nil {
		return err
	}
	if err := f.checkVoters(settings); err != nil {
		return err
	}
	for _, flag := range []string{"release-version", "feature"} {
		if flags.Changed(flag) {
			fmt.Fprintf(warnings, "warning: --%s has no effect\n", flag)
		}
	}
	if !settings.IsController || len(settings.Voters) > 1 {
		fmt.Fprintln(warnings, "warning: only a cluster with one voter takes its id from --cluster-id, at that voter; any other makes its own")
	}
	return storage.Format(command.OutOrStdout(), settings, f.clusterID, f.ignoreFormatted)
}

// checkVoters refuses flags that ask for another quorum than the settings will found.
func (f *formatFlags) checkVoters(settings *config.Server) error {
	voters := max(len(settings.Voters), 1)
	if f.standalone && (voters > 1 || !settings.IsController) {
		return fmt.Errorf("--standalone: %s does not make this node the only voter, and a quorum is founded by all the voters that it lists", f.file)
	}
	if founders := strings.Count(f.founders, ",") + 1; f.founders != "" && founders != voters {
		return fmt.Errorf("--initial-controllers has %d voters and %s has %d; list them all in controller.quorum.bootstrap.servers", founders, f.file, voters)
	}
	return nil
}
