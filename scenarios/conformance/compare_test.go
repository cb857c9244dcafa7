package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// A tree is a reply, or a part of one, in a form that both brokers can agree on.
type tree struct {
	value    string          // of a leaf
	branches map[string]tree // a struct's fields, or a list's rows by what they are about
	isList   bool
}

// incidental fields depend on the moment or on the installation. Messages are each broker's own words.
var incidental = strings.Fields(`Version UnknownTags ErrorMessage Documentation ThrottleMillis Port ClusterID Dir TotalBytes UsableBytes
	LastTimestamp StartTimestamp LastFetchTimestamp LastCaughtUpTimestamp ReplicaDirectoryID FinalizedFeaturesEpoch`)

// identity is what a row is about. The order of rows is no part of the protocol.
func identity(v reflect.Value) string {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return plainly(v)
	}
	var parts []string
	for name := range strings.FieldsSeq(`Topic Partition Group TransactionalID ResourceType ResourceName ResourcePatternType Name Type Key User
		Entity Mechanism Principal Host Operation PermissionType ApiKey NodeID Feature`) {
		if field := v.FieldByName(name); field.IsValid() {
			parts = append(parts, slices.Sorted(strings.FieldsFuncSeq(plainly(field), func(r rune) bool { return strings.ContainsRune("[{}]", r) }))...)
		}
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func plainly(v reflect.Value) string {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Invalid:
		return "null"
	case reflect.String:
		return fmt.Sprintf("%.60q", v)
	case reflect.Array:
		return fmt.Sprint("id ", v.Index(0), "-", v.Index(v.Len()-1))
	case reflect.Slice:
		if v.IsNil() {
			return "null"
		} else if v.Type().Elem().Kind() == reflect.Uint8 {
			var b kmsg.RecordBatch
			if b.ReadFrom(v.Bytes()) == nil {
				b.Records, b.CRC, b.Length, b.FirstTimestamp, b.MaxTimestamp = nil, 0, 0, 0, 0
				return plainly(reflect.ValueOf(b))
			}
			return fmt.Sprintf("%.8x#%d", v.Bytes(), v.Len())
		}
		var rows []string
		for i := range v.Len() {
			rows = append(rows, plainly(v.Index(i)))
		}
		return "[" + strings.Join(rows, " ") + "]"
	case reflect.Struct:
		var fields []string
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; name != "UnknownTags" && (name == "Version" || !v.Field(i).IsZero()) {
				fields = append(fields, name+":"+plainly(v.Field(i)))
			}
		}
		return "{" + strings.Join(fields, " ") + "}"
	}
	return fmt.Sprint(v)
}

func describe(req kmsg.Request) string {
	return kmsg.NameForKey(req.Key()) + plainly(reflect.ValueOf(req))
}

// treeOf leaves out the rows that are about earlier trials.
func (t *trial) treeOf(s *side, name string, v reflect.Value) tree {
	switch v = reflect.Indirect(v); {
	case !v.IsValid():
		return tree{value: "null"}
	case name == "RecordBatches":
		return tree{value: s.batches(v.Bytes())}
	case v.Kind() == reflect.Struct:
		fields := map[string]tree{}
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; !slices.Contains(incidental, name) {
				fields[name] = t.treeOf(s, name, v.Field(i))
			}
		}
		return tree{branches: fields}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		var rows []reflect.Value
		for i := range v.Len() {
			if about := identity(v.Index(i)); !t.earlier(about) && (v.Index(i).FieldByName("ACLs") == reflect.Value{} || !t.earlier(plainly(v.Index(i)))) {
				rows = append(rows, v.Index(i))
			}
		}
		slices.SortStableFunc(rows, func(a, b reflect.Value) int { return cmp.Compare(identity(a), identity(b)) })
		list := tree{branches: map[string]tree{}, isList: true}
		for _, row := range rows {
			key, branch := identity(row), t.treeOf(s, name, row)
			if key == "" || key == `""` || key == "null" || strings.HasPrefix(key, `"" `) {
				key += branch.branches["TopicID"].value + branch.branches["MemberID"].value
			}
			for list.branches[key].branches != nil {
				key += " again"
			}
			list.branches[key] = branch
		}
		return list
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		items := strings.Fields(strings.Trim(strings.TrimPrefix(plainly(v), "null"), "[]"))
		return tree{value: fmt.Sprint(slices.Sorted(slices.Values(items)))}
	case strings.HasSuffix(name, "ErrorCode") && v.Int() != 0:
		return tree{value: kerr.TypedErrorForCode(int16(v.Int())).Message}
	}
	return tree{value: plainly(reflect.ValueOf(s.symbolize(name, v)))}
}

// batches tells of each whole one. A marker has the time at which it was written.
func (s *side) batches(records []byte) string {
	var all []string
	for data := range rawclient.Batches(records) {
		var b kmsg.RecordBatch
		if err := b.ReadFrom(data); err != nil {
			return err.Error()
		}
		if b.Attributes&controlFlag != 0 {
			b.FirstTimestamp, b.MaxTimestamp = 0, 0
		}
		b.CRC, b.ProducerID = 0, s.symbolize("ProducerID", reflect.ValueOf(b.ProducerID)).(int64)
		all = append(all, fmt.Sprint(b))
	}
	return fmt.Sprint(all)
}

// A difference is one field in which the replies disagree.
type difference struct {
	field        string // the API and the path, without the rows
	rows         string
	ours, theirs string
}

func (d difference) String() string {
	return fmt.Sprintf("%s%s is %.200s, and in Kafka %.200s", d.field, d.rows, d.ours, d.theirs)
}

func (t tree) summary() string {
	if t.branches == nil {
		return cmp.Or(t.value, "absent")
	}
	if code, has := t.branches["ErrorCode"]; has {
		return "present with " + code.value
	}
	return "present"
}

// differences reports only the error code where that differs, as all else in its row follows from it.
func differences(at difference, ours, theirs tree) (all []difference) {
	if ours.branches == nil || theirs.branches == nil {
		if at.ours, at.theirs = ours.summary(), theirs.summary(); at.ours != at.theirs {
			return []difference{at}
		}
		return nil
	}
	names := slices.Concat(slices.Collect(maps.Keys(ours.branches)), slices.Collect(maps.Keys(theirs.branches)))
	if ours.branches["ErrorCode"].value != theirs.branches["ErrorCode"].value {
		names = []string{"ErrorCode"}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		below := at
		if ours.isList {
			below.rows += "[" + name + "]"
		} else {
			below.field += "." + name
		}
		all = append(all, differences(below, ours.branches[name], theirs.branches[name])...)
	}
	return all
}
