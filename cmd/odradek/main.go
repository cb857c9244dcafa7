// Odradek is an Apache Kafka broker and its command-line tools in one binary.
//
// A command exits with 0 when it did its job, 1 when it failed, and 2 when it
// was called wrongly.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/properties"
)

func commands() []*cobra.Command {
	return []*cobra.Command{
		newServerCommand(),
		newDevCommand(),
		newStatusCommand(),
		newTopicsCommand(),
		newGroupsCommand(),
		newTransactionsCommand(),
		newConfigsCommand(),
		newACLsCommand(),
		newReassignCommand(),
		newElectionCommand(),
		newClusterCommand(),
		newQuorumCommand(),
		newFeaturesCommand(),
		newProduceCommand(),
		newConsumeCommand(),
		newMirrorCommand(),
		newVerifyCommand(),
		newPerfCommand(),
		newDumpLogCommand(),
		newStorageCommand(),
		newLinkScriptsCommand(),
		newSimCommand(),
		newVersionCommand(),
	}
}

func main() {
	args, err := argumentsOf(os.Args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(2)
	}
	os.Exit(run(args))
}

// A usageError is a wrong call, as opposed to a right one that failed.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "odradek",
		Short:         "An Apache Kafka broker and its tools in one binary",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(commands()...)
	return root
}

func run(args []string) int {
	root := newRootCommand()
	root.SetArgs(args)

	// Cobra's own errors have no type, but they all come before a command starts.
	started := false
	noteStart(root, &started)

	command, err := root.ExecuteC()
	switch {
	case err == nil:
		return 0
	case !started && slices.ContainsFunc(command.Flags().Args(), properties.Secretive):
		// Cobra would cite the argument.
		fmt.Fprintf(os.Stderr, "%s: an argument belongs to no flag; put a value that has spaces in quotes\n", command.CommandPath())
		return 2
	case !started || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "%s: %v\nSee '%[1]s --help'.\n", command.CommandPath(), err)
		return 2
	default:
		fmt.Fprintf(os.Stderr, "%s: %v\n", command.CommandPath(), err)
		for _, line := range rightsOf(command).lacking(err) {
			fmt.Fprintln(os.Stderr, line)
		}
		return 1
	}
}

// noteStart makes every command under parent set *started when it begins. A
// command that only groups others refuses a name that is none of theirs.
func noteStart(parent *cobra.Command, started *bool) {
	for _, command := range parent.Commands() {
		noteStart(command, started)
		if !command.Runnable() {
			command.Args = cobra.NoArgs
			command.RunE = func(c *cobra.Command, _ []string) error { return c.Help() }
		}
		if runE := command.RunE; runE != nil {
			command.RunE = func(c *cobra.Command, args []string) error {
				*started = true
				return runE(c, args)
			}
		}
	}
}
