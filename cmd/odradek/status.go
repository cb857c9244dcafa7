package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/status"
)

func newStatusCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Say whether a cluster is well, and if not why", Args: cobra.NoArgs,
		Long: "Say whether a cluster is well, and if not why. It exits with 1 if it is not.",
	}
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	flags := newClientFlags(command.Flags())
	command.RunE = func(*cobra.Command, []string) error {
		return flags.administer(command, func(ctx context.Context, s client.Session) error {
			report, err := status.Ask(ctx, s)
			switch {
			case err != nil:
				return err
			case *asJSON:
				err = json.NewEncoder(s.Out).Encode(report)
			default:
				status.Print(s.Out, report)
			}
			if len(report.Problems) > 0 {
				return errors.New("the cluster is not well")
			}
			return err
		})
	}
	return command
}
