package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/pflag"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/environment"
	"odradek/cmd/odradek/internal/properties"
	"odradek/node/config"
)

// A settingsSource gathers a node's settings: a file, over that the environment, and over that the overrides.
type settingsSource struct {
	overrides         []string
	ignoreEnvironment bool
}

func (s *settingsSource) addEnvironmentFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&s.ignoreEnvironment, "ignore-environment", false, "take no settings from KAFKA_* variables or CLUSTER_ID")
}

func (s *settingsSource) load(files []string, tell func(config.Notice)) (*config.Server, error) {
	var given []config.Property
	for _, name := range files {
		var err error
		if given, err = properties.ReadFile(name); err != nil {
			return nil, err
		}
	}
	overriding, err := parseOverrides(s.overrides)
	if err != nil {
		return nil, err
	}
	var variables environment.Settings
	if !s.ignoreEnvironment {
		if variables, err = environment.Read(os.Environ(), given); err != nil {
			return nil, err
		}
	}

	host := config.Host{Cores: runtime.GOMAXPROCS(0), WantedClusterID: variables.ClusterID}
	if host.Name, err = os.Hostname(); err != nil {
		host.Name = "localhost"
	}
	settings, notices, err := config.Load(host, slices.Concat(given, variables.Properties, overriding))
	for _, notice := range slices.Concat(variables.Notices, notices) {
		tell(notice)
	}
	if faults := multierr.Errors(err); len(faults) > 1 {
		return nil, fmt.Errorf("%d settings are wrong:\n%w", len(faults), errors.Join(faults...))
	}
	return settings, err
}
