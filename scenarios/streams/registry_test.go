package streams

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"odradek/node/streams"
	"odradek/node/streams/schemas"
	"odradek/realio/streaming"
	"odradek/scenarios/internal/rig"
)

type stock struct {
	Count int64  `avro:"count"`
	Unit  string `avro:"unit"`
}

func stockSchema(moreFields string) string {
	return `{"type":"record","name":"Stock","fields":[{"name":"count","type":"long"}` + moreFields + `]}`
}

// stockKeeper adds up deliveries, and writes each sum as text.
func stockKeeper(t *testing.T, schema string) *streams.Topology {
	values, err := schemas.Avro[stock](schema)
	rig.Must(t, err)
	b := streams.NewBuilder()
	deliveries := streams.From(b, streams.Topic[string, stock]{Name: "deliveries", Value: values})
	sums := streams.Reduce(deliveries.GroupByKey(), "stock", func(sum, more stock) stock { return stock{sum.Count + more.Count, sum.Unit} })
	streams.MapValues(sums.Stream(), func(_ string, sum stock) string { return fmt.Sprint(sum.Count, sum.Unit) }).To(text{Name: "sums"})
	return build(t, b)
}

func TestAReleaseWithANewSchemaReadsTheStateOfTheLast(t *testing.T) {
	t.Parallel()
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	s := newSite(t, rig.StartNode(t, append([]string{"http.listener=" + address}, quickGroups...)...).Address, "deliveries", "sums")
	registry, err := sr.NewClient(sr.URLs("http://" + address))
	rig.Must(t, err)
	suppliers, err := registry.CreateSchema(t.Context(), "deliveries-value", sr.Schema{Schema: stockSchema(`,{"name":"late","type":"boolean"}`)})
	rig.Must(t, err)
	deliver := func(id int, want string) {
		rig.Must(t, s.client.ProduceSync(t.Context(), &kgo.Record{Topic: "deliveries", Key: []byte("flour"), Value: []byte{0, 0, 0, 0, byte(id), 2 * 5, 0}}).FirstErr())
		var sums []string
		s.follow("sums", func(r *kgo.Record) { sums = append(sums, string(r.Value)) }, func() error {
			if strings.Join(sums, " ") != want {
				return fmt.Errorf("the sums are %q, and not %q", sums, want)
			}
			return nil
		})
	}
	config := s.config("")
	ends := func(schema, want string) error {
		app, _ := s.start(stockKeeper(t, schema), config, streaming.Options{})
		if !strings.Contains(fmt.Sprint(app.Wait()), want) {
			t.Errorf("it has ended with %v, and not with %q", app.Wait(), want)
		}
		return app.Wait()
	}
	_ = ends(stockSchema(""), "needs Config.Registry")

	config.Registry.URLs = []string{"http://" + address}
	_, stop := s.start(stockKeeper(t, stockSchema("")), config, streaming.Options{})
	deliver(suppliers.ID, "5")
	stop()
	_ = ends(stockSchema(`,{"name":"unit","type":"string"}`), "unit")
	withUnit := stockSchema(`,{"name":"unit","type":"string","default":"kg"}`)
	_, stop = s.start(stockKeeper(t, withUnit), config, streaming.Options{})
	deliver(suppliers.ID, "5 10kg")
	stop()

	deliver(99, "5 10kg")
	if _, bad := errors.AsType[*streams.BadRecordError](ends(withUnit, "has no schema 99")); !bad {
		t.Error("an unknown id has not made a bad record")
	}
}
