package schemas

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"odradek/scenarios/internal/rig"
)

// An evolution is a schema, one that may follow it, and one that may not for the sake of a field.
type evolution struct {
	kind                       sr.SchemaType
	first, second, wrong, what string
}

var evolutions = []evolution{
	{
		sr.TypeAvro, record("R").Schema, record("R", `{"name":"note","type":"string","default":""}`).Schema,
		record("R", `{"name":"customer","type":"string"}`).Schema, "customer",
	},
	{
		sr.TypeProtobuf, `syntax = "proto3"; message R { int32 total = 1; }`, `syntax = "proto3"; message R { int32 total = 1; string note = 2; }`,
		`syntax = "proto3"; message R { string total = 1; }`, "total",
	},
	{
		sr.TypeJSON, `{"properties":{"total":{"type":"integer"}}}`, `{"properties":{"total":{"type":"number"}}}`,
		`{"properties":{"total":{"type":"string"}}}`, "total",
	},
}

// got is for a call that must succeed: got(call())(t).
func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		rig.Must(t, err)
		return value
	}
}

func TestFranzTakesASubjectThroughItsLife(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 3)
	for _, e := range evolutions {
		t.Run(e.kind.String(), func(t *testing.T) {
			// What is written at one node is read at once at another.
			ctx, writer, reader, subject := t.Context(), connect(t, c.URLs()[0]), connect(t, c.URLs()[1]), "shop/"+e.kind.String()+" ü-value"
			wrong := sr.Schema{Type: e.kind, Schema: e.wrong}
			first := got(writer.CreateSchema(ctx, subject, sr.Schema{Type: e.kind, Schema: e.first}))(t)
			second := got(writer.CreateSchema(ctx, subject, sr.Schema{Type: e.kind, Schema: e.second}))(t)
			same(t, [3]int{1, 2, first.ID + 1}, [3]int{first.Version, second.Version, second.ID})
			same(t, []sr.SubjectSchema{first, second}, got(reader.Schemas(ctx, subject))(t))
			same(t, second, got(reader.SchemaByVersion(ctx, subject, -1))(t))
			same(t, first, got(reader.LookupSchema(ctx, subject, sr.Schema{Type: e.kind, Schema: e.first}))(t))
			same(t, first.Schema.Schema, got(reader.SchemaTextByID(ctx, first.ID))(t))
			same(t, []sr.SubjectSchema{first}, got(reader.SchemaUsagesByID(ctx, first.ID))(t))

			verdict := got(reader.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), subject, -1, wrong))(t)
			same(t, [2]bool{false, true}, [2]bool{verdict.Is, strings.Contains(strings.Join(verdict.Messages, ""), e.what)})
			_, err := writer.CreateSchema(ctx, subject, wrong)
			refused(t, err, 409, e.what)
			rig.Must(t, reader.SetCompatibility(ctx, sr.SetCompatibility{Level: sr.CompatNone}, subject)[0].Err)
			same(t, sr.CompatNone, writer.Compatibility(ctx, subject)[0].Level)
			same(t, 3, got(writer.CreateSchema(ctx, subject, wrong))(t).Version)
			rig.Must(t, writer.ResetCompatibility(ctx, subject)[0].Err)

			rig.Must(t, writer.DeleteSchema(ctx, subject, 1, sr.SoftDelete))
			same(t, []int{2, 3}, got(reader.SubjectVersions(ctx, subject))(t))
			same(t, first.Schema, got(reader.SchemaByID(ctx, first.ID))(t))
			same(t, []int{2, 3}, got(writer.DeleteSubject(ctx, subject, sr.SoftDelete))(t))
			same(t, []int{1, 2, 3}, got(writer.DeleteSubject(ctx, subject, sr.HardDelete))(t))
			_, err = reader.SchemaByID(ctx, first.ID)
			refused(t, err, 40403, "not found")
			same(t, second.ID+2, register(t, reader, subject, first.Schema))
		})
	}
}

func TestFranzRefersAndImports(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), connect(t, startCluster(t, 1).Registry())
	same(t, 3, len(got(client.SupportedTypes(ctx))(t)))
	rig.Must(t, client.SetMode(ctx, sr.ModeImport, "money")[0].Err)
	money := got(client.CreateSchemaWithIDAndVersion(ctx, "money", record("Money"), 100, 7))(t)
	same(t, [2]int{100, 7}, [2]int{money.ID, money.Version})
	rig.Must(t, client.ResetMode(ctx, "money")[0].Err)

	bill := record("Bill", `{"name":"total","type":"Money"}`)
	bill.References = []sr.SchemaReference{{Name: "Money", Subject: "money", Version: 7}}
	stored := got(client.CreateSchema(ctx, "bills-value", bill))(t)
	same(t, sr.SubjectSchema{Subject: "bills-value", Version: 1, ID: 101, Schema: bill}, stored)
	same(t, []sr.SubjectSchema{stored}, got(client.SchemaReferences(ctx, "money", 7))(t))
	_, err := client.DeleteSubject(ctx, "money", sr.SoftDelete)
	refused(t, err, 42206, "101")
}

func TestASchemaNearItsLimitReachesEveryNode(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 3)
	var schemas []sr.Schema
	for _, letter := range []string{"a", "b", "c"} { // more than a leader hands over at once
		schemas = append(schemas, sr.Schema{Type: sr.TypeJSON, Schema: `{"description":"` + strings.Repeat(letter, 1<<20-100) + `"}`})
		register(t, connect(t, c.URLs()[0]), letter, schemas[len(schemas)-1])
	}
	for _, url := range c.URLs() {
		same(t, true, got(connect(t, url).SchemaByID(t.Context(), 3))(t).Schema == schemas[2].Schema)
	}
	_, err := connect(t, c.URLs()[0]).RegisterSchema(t.Context(), "d", sr.Schema{Schema: strings.Repeat(" ", 1<<20+1)}, -1, -1)
	refused(t, err, 42209, "at most")
}
