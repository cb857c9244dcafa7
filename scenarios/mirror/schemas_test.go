package mirror

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"odradek/scenarios/internal/rig"
)

// A registry is a site that serves schemas.
type registry struct {
	site
	client *sr.Client
}

func newRegistry(t *testing.T) registry {
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	client, err := sr.NewClient(sr.URLs("http://" + address))
	rig.Must(t, err)
	return registry{newSite(t, "http.listener="+address), client}
}

func schemaOf(name string) sr.Schema {
	return sr.Schema{Schema: fmt.Sprintf(`{"type":"record","name":%q,"fields":[]}`, name)}
}

func (r registry) register(name string) (id int) {
	r.Helper()
	rig.Must(r, rig.Await(func() error { // the first request makes the topic
		registered, err := r.client.CreateSchema(r.Context(), name, schemaOf(name))
		id = registered.ID
		return err
	}))
	return id
}

func (r registry) awaitSchema(id int, name string) {
	r.Helper()
	rig.Must(r, rig.Await(func() error {
		if got, err := r.client.SchemaByID(r.Context(), id); got.Schema != schemaOf(name).Schema {
			return errors.Join(err, fmt.Errorf("schema %d is %q", id, got.Schema))
		}
		return nil
	}))
}

func TestSchemasKeepTheirIdsThereAndBack(t *testing.T) {
	t.Parallel()
	east, west := newRegistry(t), newRegistry(t)
	order, refund := east.register("Order"), east.register("Refund")
	there := between(east.site, west.site, "--schemas", "--keep-offsets", "--topics", "orders")
	job := rig.StartJob(t, there...)
	west.awaitSchema(order, "Order")
	west.awaitSchema(refund, "Refund")
	west.awaitSchema(east.register("Invoice"), "Invoice")
	job.Kill()
	receipt := east.register("Receipt")
	rig.StartJob(t, append(there, "--finish")...).Wait(0)
	west.awaitSchema(receipt, "Receipt")

	voucher := west.register("Voucher")
	if voucher <= receipt {
		t.Errorf("a new schema gets the id %d, after %d", voucher, receipt)
	}
	job = rig.StartJob(t, between(west.site, east.site, "--schemas")...)
	east.awaitSchema(voucher, "Voucher")

	// Each registry now gives the next id to a schema of its own.
	coupon := east.register("Coupon")
	west.register("Ticket")
	job.Await(`the registry of target has schemas or settings of its own`)
	east.awaitSchema(coupon, "Coupon")
}
