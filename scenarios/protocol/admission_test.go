package protocol

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// admits reports whether a new connection to the listener with SASL is answered.
func (o *operator) admits() bool {
	_, err := rawclient.Call[*kmsg.ApiVersionsResponse](o.stranger().conn, apiVersions(3))
	return err == nil
}

func TestConnectionsOverALimitAreClosedUntilOneLeaves(t *testing.T) {
	// The operator's own connection counts for the broker and for its address.
	for _, limit := range []edit{
		set("max.connections", "3"), set("max.connections.per.ip", "3"), set("max.connections.per.ip.overrides", "127.0.0.9:0,127.0.0.1:3"), set(saslPrefix+"max.connections", "2"),
	} {
		t.Run(limit.Name, func(t *testing.T) {
			t.Parallel()
			o := startGuarded(t, false)
			o.expectCode("set", o.alter(ofBroker, "", limit), nil)
			first, _ := o.logIn(alice), o.logIn(alice)
			expect(o.client, "a third is admitted", o.admits(), false)
			o.expectLogged("refusing connections")
			between := o.another()
			between.expectServed("the listener between brokers")

			o.must(errors.Join(first.conn.Close(), between.conn.Close()))
			o.must(rig.Await(func() error { return o.refusal(alice) }))
			expect(o.client, "one is admitted when it is full again", o.admits(), false)
			o.expectCode("unset", o.alter(ofBroker, "", unset(limit.Name)), nil)
			o.must(o.refusal(alice))
		})
	}
}

func TestConnectionsOverARateAreMadeToWait(t *testing.T) {
	const perSecond, extra = 10, 5
	for name, limit := range map[string]func(*operator) int16{
		"the broker's": func(o *operator) int16 { return o.alter(ofBroker, "1", set("max.connection.creation.rate", "10")) },
		"the listener's": func(o *operator) int16 {
			return o.alter(ofBroker, "", set(saslPrefix+"max.connection.creation.rate", "10"))
		},
		"an address's": func(o *operator) int16 {
			return o.setQuota(entityOf("ip", "127.0.0.1"), rate(connectionRate, perSecond))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := startGuarded(t, false)
			o.expectCode("set", limit(o), nil)
			began := time.Now()
			for range perSecond + extra {
				o.logIn(alice).expectServed("in its turn")
			}
			if took := time.Since(began); took < (extra-1)*time.Second/perSecond {
				t.Errorf("a second's worth and %d more were let in within %v", extra, took)
			}
		})
	}
}

func TestAFloodFromOneAddressIsClosed(t *testing.T) {
	o := startGuarded(t, false)
	o.expectCode("set", o.setQuota(entityOf("ip", byDefault), rate(connectionRate, 1)), nil)
	for range 100 {
		o.stranger()
	}
	o.expectLogged("they come faster than the address's connection_creation_rate of 1")
	o.expectServed("a connection from before")
}
