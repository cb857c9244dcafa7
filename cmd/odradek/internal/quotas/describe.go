package quotas

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// Describe prints the quotas of what an entity selects, and then users' credentials.
func Describe(ctx context.Context, s client.Session, who Entity) error {
	found, err := ratesOf(ctx, s, who)
	if err != nil {
		return err
	}
	for _, entity := range slices.Sorted(maps.Keys(found)) {
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(found[entity])) {
			pairs = append(pairs, name+"="+javaDouble(found[entity][name]))
		}
		fmt.Fprintf(s.Out, "Quota configs for %s are %s\n", entity, strings.Join(pairs, ", "))
	}
	if !who.hasCredentials() {
		return nil
	}
	return describeCredentials(ctx, s, who[0])
}

type rates map[string]float64

// ratesOf returns them by the printed name of their entity.
func ratesOf(ctx context.Context, s client.Session, who Entity) (map[string]rates, error) {
	request := kmsg.DescribeClientQuotasRequest{Strict: true}
	for _, p := range who {
		component := kmsg.DescribeClientQuotasRequestComponent{EntityType: string(p.Kind), MatchType: kmsg.QuotasMatchTypeExact, Match: p.wireName()}
		if p.Every {
			component.MatchType = kmsg.QuotasMatchTypeAny
		} else if p.Name == "" {
			component.MatchType = kmsg.QuotasMatchTypeDefault
		}
		request.Components = append(request.Components, component)
	}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	found := map[string]rates{}
	for _, entry := range response.Entries {
		entity, own := make(Entity, len(entry.Entity)), rates{}
		for i, p := range entry.Entity {
			if entity[i].Kind = Kind(p.Type); p.Name != nil {
				entity[i].Name = *p.Name
			}
		}
		for _, rate := range entry.Values {
			own[rate.Key] = rate.Value
		}
		found[entity.String()] = own
	}
	return found, client.Refusal(response.ErrorCode, response.ErrorMessage)
}

// javaDouble spells a number as Java does, such as 1024.0 and 1.048576E7, which is what scripts parse.
func javaDouble(value float64) string {
	digits, exponent := strconv.FormatFloat(value, 'f', -1, 64), ""
	if size := math.Abs(value); size >= 1e7 || size < 1e-3 && size > 0 {
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(value, 'E', -1, 64), "E")
		power, _ := strconv.Atoi(exponent) // it drops the plus and the zeros
		exponent = "E" + strconv.Itoa(power)
	}
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}
