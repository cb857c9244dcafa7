package configs

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

type setting = kmsg.DescribeConfigsResponseResourceConfig

// Describe prints the settings that were given to each entity, or all that are in force.
func Describe(ctx context.Context, s client.Session, entities []Entity, all bool) error {
	if len(entities) == 0 {
		return nil
	}
	request := kmsg.DescribeConfigsRequest{IncludeSynonyms: true}
	for _, e := range entities {
		if err := e.checkLive(ctx, s); err != nil {
			return err
		}
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: e.resourceType(), ResourceName: e.Name})
	}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return err
	}
	results := map[string]kmsg.DescribeConfigsResponseResource{}
	for _, result := range response.Resources {
		results[result.ResourceName] = result
	}
	for _, e := range entities {
		result := results[e.Name]
		if err := e.refusal(result.ErrorCode, result.ErrorMessage); err != nil {
			return err
		}
		describe(s.Out, e, result.Configs, all)
	}
	return nil
}

func describe(out io.Writer, e Entity, settings []setting, all bool) {
	switch {
	case e.Name == "":
		fmt.Fprintln(out, "Default configs for brokers in the cluster are:")
	case all:
		fmt.Fprintf(out, "All configs for %s are:\n", e)
	default:
		fmt.Fprintf(out, "Dynamic configs for %s are:\n", e)
	}
	slices.SortFunc(settings, func(a, b setting) int { return strings.Compare(a.Name, b.Name) })
	for _, c := range settings {
		if !all && c.Source != e.ownSource() {
			continue
		}
		var synonyms []string
		for _, synonym := range c.ConfigSynonyms {
			synonyms = append(synonyms, fmt.Sprintf("%s:%s=%s", synonym.Source, synonym.Name, orNull(synonym.Value)))
		}
		fmt.Fprintf(out, "  %s=%s sensitive=%t synonyms={%s}\n", c.Name, orNull(c.Value), c.IsSensitive, strings.Join(synonyms, ", "))
	}
}

func orNull(value *string) string {
	if value == nil {
		return "null"
	}
	return *value
}
