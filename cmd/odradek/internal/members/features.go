package members

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

const ownFeature = "odradek.version"

// levels returns what one broker supports, and what is in use.
func levels(ctx context.Context, s client.Session) ([]kmsg.ApiVersionsResponseSupportedFeature, map[string]int16, error) {
	response, err := (&kmsg.ApiVersionsRequest{ClientSoftwareName: "odradek", ClientSoftwareVersion: "1"}).RequestWith(ctx, s.Client)
	if err != nil {
		return nil, nil, err
	}
	inUse := map[string]int16{}
	for _, f := range response.FinalizedFeatures {
		inUse[f.Name] = f.MaxVersionLevel
	}
	return response.SupportedFeatures, inUse, client.Refusal(response.ErrorCode, nil)
}

// DescribeFeatures prints them.
func DescribeFeatures(ctx context.Context, s client.Session) error {
	supported, inUse, err := levels(ctx, s)
	if err != nil {
		return err
	}
	rows := table.New("FEATURE IN-USE SUPPORTED")
	for _, f := range supported {
		rows.Add(f.Name, inUse[f.Name], f.MaxVersion)
	}
	return rows.Print(s.Out)
}

// UpgradeFeatures raises odradek.version to the most that a broker supports. The controller checks the other nodes.
func UpgradeFeatures(ctx context.Context, s client.Session, dryRun bool) error {
	supported, inUse, err := levels(ctx, s)
	if err != nil {
		return err
	}
	for _, f := range supported {
		if f.Name != ownFeature {
			continue
		}
		request := kmsg.UpdateFeaturesRequest{TimeoutMillis: s.TimeoutMs(), ValidateOnly: dryRun}
		request.FeatureUpdates = []kmsg.UpdateFeaturesRequestFeatureUpdate{{Feature: f.Name, MaxVersionLevel: f.MaxVersion, UpgradeType: 1}}
		response, err := request.RequestWith(ctx, s.Client)
		if err == nil {
			err = client.Refusal(response.ErrorCode, response.ErrorMessage)
		}
		switch {
		case err != nil:
		case inUse[f.Name] == f.MaxVersion:
			fmt.Fprintf(s.Out, "%s is at level %d already.\n", f.Name, f.MaxVersion)
		case dryRun:
			fmt.Fprintf(s.Out, "%s can be raised to level %d.\n", f.Name, f.MaxVersion)
		default:
			fmt.Fprintf(s.Out, "%s has been raised to level %d.\n", f.Name, f.MaxVersion)
		}
		return err
	}
	return fmt.Errorf("the broker that answered has no feature %s; upgrade all nodes first", ownFeature)
}
