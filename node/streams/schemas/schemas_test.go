package schemas_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"odradek/node/internal/schema/protoschema"
	"odradek/node/streams"
	"odradek/node/streams/schemas"
	"odradek/node/streams/serde"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// relay writes a value with one serde, has a table keep it under another, and returns what that has, and its bytes.
func relay[A, B any](writer serde.Serde[A], reader serde.Serde[B], value A) (kept B, encoded string, _ error) {
	b := streams.NewBuilder()
	table := streams.TableFrom(b, streams.Topic[string, B]{Name: "in", Value: reader})
	table.Stream().To(streams.Topic[string, B]{Name: "out"})
	d := must(streams.NewDriver(must(b.Build()), streams.Config{}, 2))
	if err := streams.Pipe(d, streams.Topic[string, A]{Name: "in", Value: writer}, streams.Record[string, A]{Key: "k", Value: value}); err != nil {
		return kept, "", err
	}
	kept, _, err := table.Get(d, "k")
	return kept, must(streams.Read(d, streams.Topic[string, string]{Name: "out"}))[0].Value, err
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// A reader with a later schema gives a new field its default.
func ExampleAvro() {
	type old struct {
		Count int32 `avro:"count"`
	}
	type order struct {
		Count int64  `avro:"count"`
		Unit  string `avro:"unit"`
	}
	writer := must(schemas.Avro[old](`{"type":"record","name":"Order","fields":[{"name":"count","type":"int"}]}`))
	reader := must(schemas.Avro[order](`{"type":"record","name":"Order","fields":[{"name":"count","type":"long"},{"name":"unit","type":"string","default":"kg"}]}`))
	kept, encoded, err := relay(writer, reader, old{3})
	fmt.Printf("%v %q %v\n", kept, encoded, err)
	// Output: {3 kg} "\x00\x00\x00\x00\x01\x06\x04kg" <nil>
}

func TestAvroRefusesWhatDoesNotFit(t *testing.T) {
	number := must(schemas.Avro[int32](`"int"`))
	_, _, err := relay(must(schemas.Avro[string](`"string"`)), number, "x")
	refused(t, err, "its schema 2 does not fit")
	_, _, err = relay(must(schemas.JSON[int](`{}`)), number, 1)
	refused(t, err, "is of the type JSON")
	for data, want := range map[string]string{"\x00\x00\x00\x00\x09\x02": "has no schema 9", "\x00\x00\x00\x00\x01\x02\x02": "1 bytes follow", "7": "begins with the byte 0x37"} {
		_, _, err = relay(serde.String(), number, data)
		refused(t, err, want)
	}
	_, err = schemas.Avro[int](`"integer"`)
	refused(t, err, "the AVRO schema")
	_, err = number.Append(nil, 1)
	refused(t, err, "only in a topology")
}

func TestAvroWritesBytesWithoutTheirLength(t *testing.T) {
	bytes := must(schemas.Avro[[]byte](`"bytes"`))
	if kept, encoded, err := relay(bytes, bytes, []byte("abc")); string(kept) != "abc" || encoded[5:] != "abc" {
		t.Errorf("got %q as %q, %v", kept, encoded, err)
	}
}

func TestJSONIsCheckedWhenItIsWrittenAndRead(t *testing.T) {
	positive := must(schemas.JSON[int](`{"type":"integer","minimum":1}`))
	if kept, encoded, err := relay(positive, positive, 5); kept != 5 || encoded[5:] != "5" {
		t.Errorf("got %d as %q, %v", kept, encoded, err)
	}
	_, _, err := relay(positive, positive, 0)
	refused(t, err, "encoding for in-value")
	_, _, err = relay(serde.String(), positive, "\x00\x00\x00\x00\x010")
	refused(t, err, "cannot be decoded")
}

func TestProtobufRegistersWhatItImports(t *testing.T) {
	file := must(protoschema.Parse(`syntax = "proto3"; import "money.proto"; message Other {} message Order { Money price = 1; }`,
		map[string]string{"money.proto": `syntax = "proto3"; import "google/protobuf/timestamp.proto"; message Money { int64 cents = 1; google.protobuf.Timestamp at = 2; }`}))
	order := dynamicpb.NewMessage(must(file.Message("Order")))
	price := order.Mutable(order.Descriptor().Fields().Get(0)).Message()
	price.Set(price.Descriptor().Fields().Get(0), protoreflect.ValueOfInt64(5))
	orders := must(schemas.Protobuf(order))
	if kept, encoded, err := relay(orders, orders, order); !proto.Equal(kept, order) || encoded != "\x00\x00\x00\x00\x02\x02\x02\x0a\x02\x08\x05" {
		t.Errorf("got %v as %q, %v", kept, encoded, err)
	}
	_, _, err := relay(must(schemas.Protobuf(&wrapperspb.StringValue{})), orders, wrapperspb.String("x"))
	refused(t, err, "is the message google.protobuf.StringValue, and not Order")
}
