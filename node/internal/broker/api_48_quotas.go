package broker

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/quota"
)

func (c *connection) describeQuotas(req *kmsg.DescribeClientQuotasRequest) {
	if err := checkQuotaFilter(req); err != nil {
		c.reply(refusal(req, err))
		return
	}
	resp := &kmsg.DescribeClientQuotasResponse{Entries: []kmsg.DescribeClientQuotasResponseEntry{}}
	for q := range c.image().Quotas.Quotas() {
		var row kmsg.DescribeClientQuotasResponseEntry
		for _, kind := range []string{quota.User, quota.ClientID, quota.IP} {
			if name := q.Part(kind); name.Default {
				row.Entity = append(row.Entity, kmsg.DescribeClientQuotasResponseEntryEntity{Type: kind})
			} else if name.Text != "" {
				row.Entity = append(row.Entity, kmsg.DescribeClientQuotasResponseEntryEntity{Type: kind, Name: &name.Text})
			}
		}
		misses := func(wanted kmsg.DescribeClientQuotasRequestComponent) bool { return !quotaMatches(&q.Entity, wanted) }
		if slices.ContainsFunc(req.Components, misses) || req.Strict && len(row.Entity) > len(req.Components) {
			continue
		}
		for _, meter := range slices.Sorted(maps.Keys(q.Rates)) {
			row.Values = append(row.Values, kmsg.DescribeClientQuotasResponseEntryValue{Key: string(meter), Value: float64(q.Rates[meter])})
		}
		resp.Entries = append(resp.Entries, row)
	}
	c.reply(resp)
}

func checkQuotaFilter(req *kmsg.DescribeClientQuotasRequest) *kafka.Error {
	var named quota.Entity
	for _, wanted := range req.Components {
		switch part := named.Part(wanted.EntityType); {
		case wanted.EntityType == "":
			return kafka.InvalidRequest.Errorf("A component of the filter names no kind.")
		case part == nil:
			return kafka.UnsupportedVersion.Errorf("No quota is for a %.100q.", wanted.EntityType)
		case part.Default || wanted.MatchType < 0 || wanted.MatchType > kmsg.QuotasMatchTypeAny || (wanted.Match != nil) != (wanted.MatchType == kmsg.QuotasMatchTypeExact):
			return kafka.InvalidRequest.Errorf("The filter names each kind once: exactly, as the default, or as any.")
		default:
			part.Default = true
		}
	}
	if named.IP.Default && len(req.Components) > 1 {
		return kafka.InvalidRequest.Errorf("A filter for an ip cannot be for a user or a client-id too.")
	}
	return nil
}

func quotaMatches(e *quota.Entity, wanted kmsg.DescribeClientQuotasRequestComponent) bool {
	switch name := *e.Part(wanted.EntityType); {
	case name == quota.Name{}:
		return false
	case wanted.Match == nil:
		return name.Default || wanted.MatchType == kmsg.QuotasMatchTypeAny
	case wanted.EntityType == quota.IP:
		return !name.Default && name.Text == config.CanonicalHost(*wanted.Match)
	default:
		return !name.Default && name.Text == *wanted.Match
	}
}
