package web

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/http1"
	"odradek/node/internal/metadata"
	"odradek/node/internal/warden"
)

// A bench is the whole world of one connection. Its client sends some bytes, and then neither more nor a close.
type bench struct {
	env.Process
	env.Memory
	image *metadata.Image
	now   env.Time

	in, out []byte
	deaf    bool // the client takes nothing
	mail    []env.Message
	ended   bool
}

type plainBuffer []byte

func (b plainBuffer) Bytes() []byte { return b }
func (plainBuffer) Retain()         {}
func (plainBuffer) Release()        {}

func (b *bench) Now() env.Time            { return b.now }
func (*bench) WallMs() int64              { return 0 }
func (*bench) Buffer(size int) env.Buffer { return make(plainBuffer, size) }
func (b *bench) Exit()                    { b.ended = true }

type mailbox struct{ *bench }

func (mailbox) Self() env.Address                   { return nil }
func (mailbox) Post(env.Message)                    {}
func (m mailbox) Posted() env.Message               { return m.image }
func (m mailbox) Send(_ env.Address, a env.Message) { m.mail = append(m.mail, a) }

type socket struct{ *bench }

func (socket) Close()         {}
func (socket) Remote() string { return "client:1" }

func (s socket) Read(p []byte) (int, error) {
	n := copy(p, s.in)
	s.in = s.in[n:]
	return n, nil
}

func (s socket) Send(spans ...env.Span) {
	for _, span := range spans {
		s.out = append(s.out, span.Bytes...)
	}
}

func (s socket) Unsent() int64 {
	if s.deaf {
		return int64(len(s.out))
	}
	return 0
}

// run serves until the connection ends. /open is public, and /locked takes a password.
func (b *bench) run(t testing.TB, started bool) {
	properties, _ := config.ParseProperties("", []byte("listeners=SASL_PLAINTEXT://:1\nhttp.listener=:2\nsasl.enabled.mechanisms=PLAIN\nsasl.jaas.config=PlainLoginModule required user_a=\"b\";"))
	settings, _, err := config.Load(config.Host{}, properties)
	if err != nil {
		t.Fatal(err)
	}
	b.image = metadata.Empty(settings)
	site := &Site{
		Routes:  []Route{{Roots: []string{"open"}, Public: true}, {Roots: []string{"locked"}, MaxBodyBytes: 10}},
		Current: func(*metadata.Image) bool { return started },
	}
	machine := site.Serve(&env.Env{Clock: b, Mail: mailbox{b}, Memory: b, Process: b, Log: slog.New(slog.DiscardHandler)}, socket{b})
	for event := (env.Event{Kind: env.Start}); ; {
		machine.Step(&event)
		if machine.Flush(); len(b.mail) == 0 {
			if b.now, event = max(b.now, machine.Deadline()), (env.Event{Kind: env.Timer}); b.now == env.Never {
				t.Fatal("the connection waits for ever")
			}
			continue
		}
		event, b.mail = env.Event{Kind: env.Mailed, Message: b.mail[0]}, b.mail[1:]
		switch m := event.Message.(type) {
		case warden.Departure:
			if !b.ended || len(b.mail) > 0 {
				t.Fatal("the connection goes on after its departure")
			}
			return
		case *Call:
			m.response = http1.Response{Status: 200, Body: []byte(m.judge.Principal)}
		}
	}
}

const password = "Authorization: Basic YTpi\r\n"

var visits = []struct {
	stream      string
	deaf, early bool
	want        string
}{
	{stream: "", want: "30s"},
	{stream: "GET /open", want: "408 32s"},
	{stream: "GET /open HTTP/1.1\r\n\r\n", want: "200 User:ANONYMOUS 2m0s"},
	{stream: "GET /open HTTP/1.1\r\n\r\nGET /open HTTP/1.1\r\n\r\n", deaf: true, want: "200 User:ANONYMOUS 30s"},
	{stream: "PUT /locked HTTP/1.1\r\n" + password + "Content-Length: 2\r\n\r\nx", want: "408 32s"},
	{stream: "PUT /locked HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n", want: "401 2s"},
	{stream: "GET /locked HTTP/1.0\r\nAuthorization: Basic YTpj\r\n\r\n", want: "401 100ms"},
	{stream: "GET /locked HTTP/1.1\r\n" + password + "\r\nGET /locked HTTP/1.0\r\n\r\n", want: "200 User:a 401 0s"},
	{stream: "GET /locked HTTP/1.1\r\n" + password + "\r\nGET /open HTTP/1.0\r\n\r\n", early: true, want: "503 200 User:ANONYMOUS 0s"},
}

func TestWhoIsServedAndHowLongAConnectionLasts(t *testing.T) {
	for _, v := range visits {
		b := &bench{in: []byte(v.stream), deaf: v.deaf}
		b.run(t, !v.early)
		var got []string
		for out := bufio.NewReader(bytes.NewReader(b.out)); ; {
			response, err := http.ReadResponse(out, nil)
			if err != nil {
				break
			}
			body, _ := io.ReadAll(response.Body)
			_ = response.Body.Close() // it is in memory
			if got = append(got, fmt.Sprint(response.StatusCode)); response.StatusCode == http.StatusOK {
				got = append(got, string(body))
			}
		}
		if told := strings.Join(append(got, b.now.Sub(0).String()), " "); told != v.want {
			t.Errorf("%q: got %s, want %s", v.stream, told, v.want)
		}
	}
}

func FuzzEveryConnectionEndsAndNobodyIsAUserWithoutThePassword(f *testing.F) {
	for _, v := range visits {
		f.Add([]byte(v.stream), v.deaf)
	}
	f.Fuzz(func(t *testing.T, stream []byte, deaf bool) {
		b := &bench{in: stream, deaf: deaf}
		if b.run(t, true); bytes.Contains(b.out, []byte("\r\n\r\nUser:a")) && !bytes.Contains(stream, []byte("YTpi")) {
			t.Errorf("it was answered with %q", b.out)
		}
	})
}
