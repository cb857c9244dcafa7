package main

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"odradek/cmd/odradek/internal/properties"
	"odradek/node/config"
	"odradek/realio"
)

func newServerCommand() *cobra.Command {
	var source settingsSource
	var level, format, profiles string
	command := &cobra.Command{
		Use:   "server [server.properties]",
		Short: "Run a node",
		Long: "Run a node with Kafka's server.properties. Without a file it listens on localhost:9092 and\n" +
			"keeps its data in ./data. SIGTERM or Ctrl-C shuts it down cleanly.\n\n" +
			"A variable such as KAFKA_NUM_PARTITIONS wins over the file, as in Kafka's container image.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			log, err := newLogger(command.ErrOrStderr(), level, format)
			if err != nil {
				return err
			}
			settings, err := source.load(files, func(notice config.Notice) {
				if notice.Warning {
					log.Warn(notice.Text)
				} else {
					log.Info(notice.Text)
				}
			})
			if err != nil {
				return err
			}
			ctx, restore := signal.NotifyContext(command.Context(), syscall.SIGTERM, os.Interrupt)
			defer restore()
			context.AfterFunc(ctx, restore) // so that a second signal ends the process at once
			if profiles != "" {
				if err := servePprof(ctx, profiles, log); err != nil {
					return err
				}
			}
			if err := realio.Serve(ctx, settings, log); err != nil {
				return err
			}
			log.Info("stopped")
			return nil
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&source.overrides, "override", nil, "a `key=value` that wins over the file and the environment; may be repeated")
	source.addEnvironmentFlag(flags)
	flags.StringVar(&level, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&format, "log-format", "text", "text or json")
	flags.StringVar(&profiles, "pprof", "", "serve Go's profiles at this loopback `address`, such as 127.0.0.1:6060")
	return command
}

func newLogger(w io.Writer, levelName, format string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, usagef("--log-level is %q, and must be debug, info, warn or error", levelName)
	}
	switch options := (&slog.HandlerOptions{Level: level}); strings.ToLower(format) {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, usagef("--log-format is %q, and must be text or json", format)
}

func parseOverrides(overrides []string) ([]config.Property, error) {
	return parsePairs("--override", overrides)
}

func parsePairs(flag string, overrides []string) (given []config.Property, err error) {
	for _, override := range overrides {
		key, value, ok := strings.Cut(override, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, usagef("%s %s is not key=value", flag, properties.Cite(override))
		}
		given = append(given, config.Property{Key: key, Value: strings.TrimSpace(value), Origin: flag})
	}
	return given, nil
}
