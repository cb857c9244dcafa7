package schemaclient

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/node/env"
	"odradek/node/internal/http1"
	"odradek/node/internal/registry"
	"odradek/node/internal/schema"
)

func TestSchemasComeBackWithTheirReferences(t *testing.T) {
	state, got := registry.New(), []string{}
	c := InMemory(state)
	note := func(values ...any) { got = append(got, strings.TrimSpace(fmt.Sprintln(values...))) }
	refers := func(name, text string) schema.Schema {
		return schema.Schema{Text: text, References: []schema.Reference{{Name: name, Subject: "types/" + name, Version: 1}}}
	}
	c.Register("types/A", schema.Schema{Text: `{"type":"fixed","name":"A","size":1}`}, func(id schema.ID, err error) { note(id, err) })
	c.Register("types/B", refers("A", `{"type":"record","name":"B","fields":[{"name":"a","type":"A"}]}`), func(id schema.ID, err error) { note(id, err) })
	c.Register("s", refers("B", `["B"]`), func(id schema.ID, err error) { note(id, err) })
	c.Register("s", refers("B", `["null","B"]`), func(id schema.ID, err error) { note(id, err) })
	c.LookUp("s", schema.Schema{Text: `"int"`}, func(_ schema.Version, err error) { note(NotFound(err)) })
	c.ByID(3, func(r schema.Resolved, err error) { note(r.Text, r.Imports[0].Name, r.Imports[1].Name, err) })
	c.Flush()
	state.Serve(&http1.Request{Method: "DELETE", Path: []string{"subjects", "s", "versions", "2"}})
	c.Version("s", Latest, func(v schema.Version, err error) { note(v.Number, v.ID, err) })
	c.Versions("none", func(all []schema.Version, err error) { note(len(all), err) })
	c.Versions("s", func(all []schema.Version, err error) { note(all[0].ID, all[1].ID, err) })
	c.Flush()
	want := []string{"1 <nil>", "2 <nil>", "3 <nil>", "4 <nil>", "true", `["B"] A B <nil>`, "1 3 <nil>", "0 <nil>", "3 4 <nil>"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// A script is a network whose connections each give the next of some answers, and then end. An empty one stays silent.
type script struct {
	env.Network
	env.Clock
	now     env.Time
	answers []string
	conns   []*scripted
}

type scripted struct {
	env.Conn
	address, sent, answer string
}

func (s *script) Now() env.Time { return s.now }

func (s *script) Dial(address string) env.Conn {
	s.conns = append(s.conns, &scripted{address: address, answer: s.answers[min(len(s.conns), len(s.answers)-1)]})
	return s.conns[len(s.conns)-1]
}

func (c *scripted) Send(spans ...env.Span) { c.sent += string(spans[0].Bytes) }
func (c *scripted) Close()                 {}

func (c *scripted) Read(p []byte) (int, error) {
	if c.answer == "" {
		return 0, io.EOF
	}
	n := copy(p, c.answer)
	c.answer = c.answer[n:]
	return n, nil
}

func (s *script) register(t *testing.T, o Options) (id schema.ID, err error) {
	c, err := New(&env.Env{Clock: s, Network: s}, o)
	if err != nil {
		t.Fatal(err)
	}
	c.Register("a/b", schema.Schema{Text: `"int"`}, func(i schema.ID, e error) { id, err = i, e })
	for c.Flush(); c.Deadline() != env.Never; c.Flush() {
		if last := s.conns[len(s.conns)-1]; last.answer != "" {
			c.Step(&env.Event{Kind: env.Readable, Conn: last})
			last.answer = ""
		} else {
			s.now = c.Deadline()
		}
	}
	return id, err
}

func TestWhatMayPassIsRetriedAtTheNextURL(t *testing.T) {
	s := &script{answers: []string{
		"", "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n", "SSH-2.0\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n",
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n8\r\n{\"id\":7}\r\n0\r\n\r\n",
	}}
	id, err := s.register(t, Options{URLs: []string{"http://ann:secret@one/base/", "http://two:8081"}})
	if id != 7 || err != nil || s.conns[3].address != "two:8081" || s.conns[4].address != "one:80" {
		t.Errorf("got %d, %v after %d connections", id, err, len(s.conns))
	}
	if sent := s.conns[4].sent; !strings.HasPrefix(sent, "POST /base/subjects/a%2Fb/versions ") || !strings.Contains(sent, "Authorization: Basic YW5uOnNlY3JldA==\r\n") {
		t.Errorf("it has sent %q", sent)
	}
}

func TestARefusalIsFinalAndAFailureEndsInTime(t *testing.T) {
	o := Options{URLs: []string{"http://ann:secret@one"}, Token: func() string { return "t" }, Timeout: 10 * time.Second}
	s := &script{answers: []string{"HTTP/1.0 409 Conflict\r\n\r\n" + `{"error_code":409,"message":"no"}`}}
	if _, err := s.register(t, o); fmt.Sprint(err) != "no (error 409)" || len(s.conns) != 1 || !strings.Contains(s.conns[0].sent, "Bearer t\r\n") {
		t.Errorf("got %v after %d connections", err, len(s.conns))
	}
	s = &script{answers: []string{"HTTP/1.1 500 Oops\r\nContent-Length: 4\r\n\r\noops"}}
	if _, err := s.register(t, o); !errors.Is(err, ErrTimeout) || !strings.Contains(err.Error(), "oops") || strings.Contains(err.Error(), "secret") || s.now.Sub(0) > 11*time.Second {
		t.Errorf("got %v after %v", err, s.now.Sub(0))
	}
}
