package protocol

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

type (
	entity      = []kmsg.AlterClientQuotasRequestEntryEntity
	quotaOp     = kmsg.AlterClientQuotasRequestEntryOp
	quotaFilter = kmsg.DescribeClientQuotasRequestComponent
)

const (
	produceRate    = "producer_byte_rate"
	fetchRate      = "consumer_byte_rate"
	connectionRate = "connection_creation_rate"
	byDefault      = "<default>"
)

// entityOf takes kinds and names in turn.
func entityOf(parts ...string) (e entity) {
	for part := range slices.Chunk(parts, 2) {
		if e = append(e, kmsg.AlterClientQuotasRequestEntryEntity{Type: part[0]}); part[1] != byDefault {
			e[len(e)-1].Name = &part[1]
		}
	}
	return e
}

func rate(key string, value float64) quotaOp { return quotaOp{Key: key, Value: value} }
func noRate(key string) quotaOp              { return quotaOp{Key: key, Remove: true} }

func alterQuota(e entity, ops ...quotaOp) *kmsg.AlterClientQuotasRequest {
	return &kmsg.AlterClientQuotasRequest{Version: 1, Entries: []kmsg.AlterClientQuotasRequestEntry{{Entity: e, Ops: ops}}}
}

func (c *client) setQuota(e entity, ops ...quotaOp) int16 {
	return call[*kmsg.AlterClientQuotasResponse](c, alterQuota(e, ops...)).Entries[0].ErrorCode
}

func quotaOf(kind, name string) quotaFilter {
	switch name {
	case byDefault:
		return quotaFilter{EntityType: kind, MatchType: kmsg.QuotasMatchTypeDefault}
	case "*":
		return quotaFilter{EntityType: kind, MatchType: kmsg.QuotasMatchTypeAny}
	}
	return quotaFilter{EntityType: kind, Match: &name}
}

func (c *client) describeQuotas(strict bool, filters ...quotaFilter) *kmsg.DescribeClientQuotasResponse {
	return call[*kmsg.DescribeClientQuotasResponse](c, &kmsg.DescribeClientQuotasRequest{Version: 1, Strict: strict, Components: filters})
}

// expectQuotas takes the rates of the entities that are found, which tell them apart.
func (c *client) expectQuotas(want []float64, strict bool, filters ...quotaFilter) {
	c.Helper()
	c.eventually(fmt.Sprint("the quotas are ", want), func() bool {
		var got []float64
		for _, e := range c.describeQuotas(strict, filters...).Entries {
			for _, v := range e.Values {
				got = append(got, v.Value)
			}
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}

// heavy is a minute's worth at a thousand bytes a second, so that it is over the quota however slow the machine is.
var heavy = batch(strings.Repeat("x", 60_000))

func (c *client) throttled(topic rawclient.Topic) bool {
	c.Helper()
	resp := call[*kmsg.ProduceResponse](c, topic.Produce(9, 0, heavy.Bytes()))
	c.expectCode("a produce", resp.Topics[0].Partitions[0].ErrorCode, nil)
	return resp.ThrottleMillis > 0
}

var quotaBehaviours = map[string]guardedBehaviour{
	"quotas are set, found by filters and removed": func(o *operator) {
		user, id := newName(), newName()
		for i, e := range []entity{
			entityOf("user", user), entityOf("user", user, "client-id", id), entityOf("user", user, "client-id", byDefault),
			entityOf("client-id", id), entityOf("user", byDefault, "client-id", id),
		} {
			o.expectCode("set", o.setQuota(e, rate(produceRate, float64(i+1))), nil)
		}
		o.expectQuotas([]float64{1, 2, 3}, false, quotaOf("user", user))
		o.expectQuotas([]float64{1}, true, quotaOf("user", user))
		o.expectQuotas([]float64{2, 4, 5}, false, quotaOf("client-id", id))
		o.expectQuotas([]float64{3}, true, quotaOf("user", user), quotaOf("client-id", byDefault))
		o.expectQuotas([]float64{2, 5}, true, quotaOf("user", "*"), quotaOf("client-id", id))

		trial := alterQuota(entityOf("user", user), rate(produceRate, 9))
		trial.ValidateOnly = true
		o.expectCode("a trial", call[*kmsg.AlterClientQuotasResponse](o.client, trial).Entries[0].ErrorCode, nil)
		o.expectCode("another rate", o.setQuota(entityOf("user", user), rate(fetchRate, 7)), nil)
		o.expectQuotas([]float64{1, 7}, true, quotaOf("user", user))
		o.expectCode("remove", o.setQuota(entityOf("user", user), noRate(produceRate), noRate(fetchRate)), nil)
		o.expectQuotas(nil, true, quotaOf("user", user))

		o.expectCode("an address", o.setQuota(entityOf("ip", "127.0.0.9"), rate(connectionRate, 8)), nil)
		o.expectQuotas([]float64{8}, false, quotaOf("ip", "127.0.0.9"))
	},

	"a quota that cannot be is refused": func(o *operator) {
		user, invalid := entityOf("user", newName()), kerr.InvalidRequest
		o.expectCode("nobody's", o.setQuota(nil, rate(produceRate, 1)), invalid)
		o.expectCode("an empty name", o.setQuota(entityOf("user", ""), rate(produceRate, 1)), invalid)
		o.expectCode("an unknown kind", o.setQuota(entityOf("team", "a"), rate(produceRate, 1)), invalid)
		o.expectCode("a user and an address", o.setQuota(entityOf("user", "a", "ip", "127.0.0.9"), rate(produceRate, 1)), invalid)
		o.expectCode("bytes for an address", o.setQuota(entityOf("ip", "127.0.0.9"), rate(produceRate, 1)), invalid)
		o.expectCode("connections for a user", o.setQuota(user, rate(connectionRate, 1)), invalid)
		o.expectCode("an unknown key", o.setQuota(user, rate("speed", 1)), invalid)
		o.expectCode("a key twice", o.setQuota(user, rate(produceRate, 1), rate(produceRate, 2)), invalid)
		for _, value := range []float64{0, -1, 1.5} {
			o.expectCode(fmt.Sprint(value), o.setQuota(user, rate(produceRate, value)), invalid)
		}
		o.expectCode("a filter twice", o.describeQuotas(false, quotaOf("user", "a"), quotaOf("user", "b")).ErrorCode, invalid)
		o.expectCode("a filter for a user and an address", o.describeQuotas(false, quotaOf("user", "a"), quotaOf("ip", "*")).ErrorCode, invalid)
		o.expectCode("a filter of an unknown kind", o.describeQuotas(false, quotaOf("team", "a")).ErrorCode, kerr.UnsupportedVersion)
	},

	"a client over its quota is told to wait, and its neighbour is not": func(o *operator) {
		user, neighbour, topic := newName(), newName(), o.topic(1)
		o.grant(allow("*", opAll, aTopic, topic.Name))
		o.expectCode("set", o.setQuota(entityOf("user", user), rate(produceRate, 1000), rate(fetchRate, 1000)), nil)
		o.expectQuotas([]float64{1000, 1000}, true, quotaOf("user", user))
		for who, want := range map[string]bool{user: true, neighbour: false} {
			expect(o.client, "a produce is throttled", o.as(who).throttled(topic), want)
			expect(o.client, "a fetch is throttled", call[*kmsg.FetchResponse](o.as(who), topic.Fetch(12, 0)).ThrottleMillis > 0, want)
		}
		o.revoke(exactly(allow("*", opAll, aTopic, topic.Name)))
	},

	"the quota of a user with a client id wins over the user's": func(o *operator) {
		user, topic := newName(), o.topic(1)
		o.grant(allow(user, opWrite, aTopic, topic.Name))
		o.expectCode("wide", o.setQuota(entityOf("user", user), rate(produceRate, 1000)), nil)
		o.expectCode("narrow", o.setQuota(entityOf("user", user, "client-id", rawclient.ClientID), rate(produceRate, 1e9)), nil)
		o.expectQuotas([]float64{1000, 1e9}, false, quotaOf("user", user))
		expect(o.client, "throttled", o.as(user).throttled(topic), false)
	},
}

func TestQuotasThatAreAbsentAreRefusedByName(t *testing.T) {
	o := startGuarded(t, false)
	for _, key := range []string{"request_percentage", "controller_mutation_rate"} {
		row := call[*kmsg.AlterClientQuotasResponse](o.client, alterQuota(entityOf("user", "alice"), rate(key, 10))).Entries[0]
		if row.ErrorCode != kerr.InvalidRequest.Code || !strings.Contains(*row.ErrorMessage, key) {
			t.Errorf("%s: %+v", key, row)
		}
	}
}

func TestAThrottledClientIsServedOnceItsQuotaIsLifted(t *testing.T) {
	o := startGuarded(t, false)
	topic, user := o.topic(1), entityOf("user", "alice")
	o.grant(allow("alice", opWrite, aTopic, topic.Name))
	o.expectCode("set", o.setQuota(user, rate(produceRate, 1)), nil)
	c, next := o.as("alice"), topic.Produce(9, 0, batch("a").Bytes())
	expect(c, "throttled", c.throttled(topic), true)
	second := o.as("alice") // which is no way round it
	c.must(c.conn.Send(next))
	c.must(second.conn.Send(next))
	o.as("bob").expectServed("a neighbour")
	expect(c, "records meanwhile", o.offsetAt(topic, -1), 1)
	o.expectCode("lift", o.setQuota(user, noRate(produceRate)), nil)
	for _, c := range []*client{c, second} {
		expect(c, "the wait after that", receive[*kmsg.ProduceResponse](c, next).ThrottleMillis, 0)
	}
}
