package registry

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/node/internal/acl"
	"odradek/node/internal/http1"
)

// request reads METHOD /TARGET BODY. A text between backticks becomes a JSON string.
func request(line string) *http1.Request {
	words := append(strings.SplitN(line, " ", 3), "")
	path, query, _ := strings.Cut(words[1], "?")
	r := &http1.Request{Method: words[0], Path: segments(path)}
	r.Query, _ = url.ParseQuery(query)
	for i, part := range strings.Split(words[2], "`") {
		if i%2 == 1 {
			part = string(http1.Marshal(part))
		}
		r.Body = append(r.Body, part...)
	}
	return r
}

// grants is rights such as READ:orders.
type grants []string

func (g grants) Sees(op acl.Operation, _ acl.Kind, name string) bool {
	return slices.Contains(g, op.String()+":"+name)
}

func (g grants) Need(op acl.Operation, kind acl.Kind, name string) *http1.Error {
	if g.Sees(op, kind, name) {
		return nil
	}
	return http1.Errorf(forbidden, "lacks %v on %v %s", op, kind, name)
}

// A transcript has "ask", with a request a line and optionally the sender's rights, and "apply",
// with a key and a value a line. Each request is followed by its answer and its records.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		s := New()
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			var rights Rights
			if arg, limited := d.Arg("rights"); limited {
				rights = grants(arg.Vals)
			}
			for line := range strings.SplitSeq(d.Input, "\n") {
				records := []Record{{}}
				if key, value, has := strings.Cut(line, " "); d.Cmd == "apply" && has {
					records[0] = Record{[]byte(key), []byte(value)}
				} else if d.Cmd == "apply" {
					records[0].Key = []byte(key)
				} else {
					decision := s.Decide(request(line), rights)
					fmt.Fprintf(&out, "%d %s\n", decision.Response.Status, strings.TrimSpace(string(decision.Response.Body)))
					records = decision.Records
				}
				for _, r := range records {
					if d.HasArg("records") {
						fmt.Fprintln(&out, strings.TrimRight(fmt.Sprintf("    %s %s", r.Key, r.Value), " "))
					}
					if err := s.Apply(r); err != nil {
						fmt.Fprintln(&out, err)
					}
				}
			}
			return out.String()
		})
	})
}

func drawRequest(t *rapid.T) string {
	line := rapid.SampledFrom([]string{
		"POST /subjects/S/versions {\"schema\":`T`}", "POST /subjects/S/versions {\"schema\":`T`}", "POST /subjects/S/versions {\"schema\":`T`}",
		"POST /subjects/S/versions {\"schema\":`T`,\"references\":[{\"name\":\"x\",\"subject\":\"b\",\"version\":N}]}",
		"DELETE /subjects/S", "DELETE /subjects/S?permanent=true", "DELETE /subjects/S/versions/N", "DELETE /subjects/S/versions/N?permanent=true",
		`PUT /config/S {"compatibility":"NONE"}`, "DELETE /config/S", `PUT /mode/S {"mode":"IMPORT"}`, "DELETE /mode/S",
	}).Draw(t, "request")
	return strings.NewReplacer(
		"/S", "/"+rapid.SampledFrom([]string{"a", "b"}).Draw(t, "subject"), "`T`", rapid.SampledFrom([]string{"`\"int\"`", "`\"long\"`", "`\"float\"`", "`\"double\"`"}).Draw(t, "type"),
		"/N", "/"+fmt.Sprint(rapid.IntRange(1, 3).Draw(t, "version")), ":N", ":1").Replace(line)
}

func dump(s *State) (answers []string) {
	for _, target := range []string{"schemas", "schemas?deleted=true", "config/a", "config/b", "mode/a", "mode/b", "subjects/b/versions/1/referencedby"} {
		answers = append(answers, string(s.Serve(request("GET /"+target)).Body))
	}
	return append(answers, fmt.Sprint(s.highestID, s.sizeBytes, len(s.contents), len(s.byID), len(s.referrers)))
}

func TestCompactionChangesNothingAndNoIDComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, texts := New(), map[int]string{}
		var log []Record
		for range rapid.IntRange(1, 60).Draw(t, "requests") {
			r := request(drawRequest(t))
			d := s.Decide(r, nil)
			var registered struct{ ID int }
			if r.Method == http1.MethodPost && d.Response.Status == 200 && json.Unmarshal(d.Response.Body, &registered) == nil {
				text := strings.Split(string(r.Body), `\"`)[1]
				if old, used := texts[registered.ID]; used && old != text {
					t.Fatalf("the id %d was %s, and is now %s", registered.ID, old, text)
				}
				texts[registered.ID] = text
			}
			for _, record := range d.Records {
				if log = append(log, record); s.Apply(record) != nil {
					t.Fatalf("its own record %s cannot be applied", record)
				}
			}
			// A reader may have read any part of the log before the rest was compacted.
			read, purged, again := rapid.IntRange(0, len(log)).Draw(t, "read"), rapid.Bool().Draw(t, "purged"), New()
			for i, record := range log {
				superseded := slices.ContainsFunc(log[i+1:], func(later Record) bool { return string(later.Key) == string(record.Key) })
				if purged && !superseded && record.Value != nil || !purged && (i < read || !superseded) {
					_ = again.Apply(record)
				}
			}
			if diff := cmp.Diff(dump(s), dump(again)); diff != "" {
				t.Fatalf("-before +after compaction:\n%s", diff)
			}
			s = again
		}
	})
}

func FuzzRequestsAndRecords(f *testing.F) {
	f.Add(`{"keytype":"SCHEMA","subject":"a","version":1,"magic":1}`, `{"id":1,"schema":"\"int\"","references":[{"name":"n","subject":"a","version":1}]}`, "POST /subjects/a/versions {\"schema\":`\"long\"`}")
	f.Add(`{"keytype":"MODE","subject":null}`, `{"mode":"IMPORT"}`, "POST /subjects/a/versions {\"id\":2147483647,\"version\":2147483647,\"schema\":`\"long\"`}")
	f.Add(`{"keytype":"CONFIG"}`, `null`, `PUT /config {"normalize":true}`)
	f.Add(`{"keytype":"SCHEMA","subject":"a","version":1}`, `{"id":1,"schemaType":"PROTOBUF","schema":"?"}`, "GET /schemas/ids/1?format=serialized&offset=9")
	f.Fuzz(func(t *testing.T, key, value, line string) {
		s := New()
		_ = s.Apply(Record{[]byte(key), []byte(value)})
		if !strings.Contains(line, " ") {
			return
		}
		for range 2 {
			if r := s.Serve(request(line)); r.Status != 200 && (r.Status < 400 || !json.Valid(r.Body)) {
				t.Fatalf("%d %s", r.Status, r.Body)
			}
		}
	})
}
