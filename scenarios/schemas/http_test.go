package schemas

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"odradek/scenarios/internal/rig"
)

func patientClient() *http.Client {
	return &http.Client{Timeout: patience, Transport: &http.Transport{}}
}

// A socket is a connection to an HTTP listener on which a test writes what it likes.
type socket struct {
	*testing.T
	conn net.Conn
	in   *bufio.Reader
}

func dial(t *testing.T, url string) *socket {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, conn.Close()) })
	rig.Must(t, conn.SetDeadline(time.Now().Add(patience)))
	return &socket{t, conn, bufio.NewReader(conn)}
}

// send takes line feeds for the ends of lines.
func (s *socket) send(text string) {
	s.Helper()
	_, err := io.WriteString(s.conn, strings.ReplaceAll(text, "\n", "\r\n"))
	rig.Must(s.T, err)
}

// expect requires the status and the body of the next response to begin so.
func (s *socket) expect(method, want string) http.Header {
	s.Helper()
	response, err := http.ReadResponse(s.in, &http.Request{Method: method})
	rig.Must(s.T, err)
	body, err := io.ReadAll(response.Body)
	rig.Must(s.T, err)
	rig.Must(s.T, response.Body.Close())
	if got := fmt.Sprintf("%d %s", response.StatusCode, body); !strings.HasPrefix(got, want) {
		s.Errorf("got %.300s, want %s", got, want)
	}
	return response.Header
}

func TestTheListener(t *testing.T) {
	t.Parallel()
	url := startCluster(t, 1, "http.allowed.hosts=Registry.example").Registry()
	const write, level = "PUT /config HTTP/1.1\nHost: localhost:1\nContent-Length: 24\n", `{"compatibility":"FULL"}`
	for name, c := range map[string]struct{ request, want string }{
		"an address":                 {"GET /subjects HTTP/1.1\nHost: [::1]:80\n\n", "200 []"},
		"a name that is allowed":     {"GET /subjects HTTP/1.1\nHost: registry.EXAMPLE.:8081\n\n", "200 []"},
		"no name":                    {"GET /subjects HTTP/1.0\n\n", "200 []"},
		"a foreign name":             {"GET /subjects HTTP/1.1\nHost: localhost.example\n\n", `403 {"error_code":403,"message":"This node is not known as \"localhost.example\"`},
		"two names":                  {"GET /subjects HTTP/1.1\nHost: localhost\nHost: other.example\n\n", "403"},
		"a write of its own page":    {write + "Origin: http://localhost:1\n\n" + level, "200"},
		"the same by a new browser":  {write + "Origin: https://proxy.example\nSec-Fetch-Site: same-origin\n\n" + level, "200"},
		"a write of another page":    {write + "Origin: http://localhost:2\n\n" + level, "403"},
		"a write of a sandbox":       {write + "Origin: null\n\n" + level, "403"},
		"a write of a sibling site":  {write + "Sec-Fetch-Site: same-site\n\n" + level, "403"},
		"a link from another page":   {"GET /subjects HTTP/1.1\nHost: localhost\nSec-Fetch-Site: cross-site\n\n", "200 []"},
		"chunks":                     {"PUT /config HTTP/1.1\nTransfer-Encoding: chunked\n\n1\n{\n17\n" + level[1:] + "\n0\n\n", "200 " + level},
		"another path":               {"GET /other HTTP/1.1\n\n", "404"},
		"a body beyond the limit":    {"PUT /config HTTP/1.1\nContent-Length: 3000000\n\n" + strings.Repeat(" ", 3_000_000), "413"},
		"a head beyond the limit":    {"GET / HTTP/1.1\nA: " + strings.Repeat("a", 100_000), "431"},
		"a body that nests too deep": {"PUT /config HTTP/1.1\nContent-Length: 1000000\n\n" + strings.Repeat("[", 1_000_000), "400"},
		"a Kafka client":             {"\x00\x00\x00\x0a\x00\x12\x00\x00\n\n", "400"},
	} {
		t.Run(name, func(t *testing.T) {
			s := dial(t, url)
			s.send(c.request)
			same(t, "nosniff", s.expect("GET", c.want).Get("X-Content-Type-Options"))
		})
	}

	t.Run("requests that overlap are answered in order, also after a half close", func(t *testing.T) {
		s := dial(t, url)
		s.send("HEAD /contexts HTTP/1.1\n\nGET /other HTTP/1.1\n\nGET /contexts HTTP/1.1\n\n")
		rig.Must(t, s.conn.(*net.TCPConn).CloseWrite())
		same(t, "5", s.expect("HEAD", "200 ").Get("Content-Length"))
		s.expect("GET", "404")
		s.expect("GET", `200 ["."]`)
		_, err := s.in.ReadByte()
		same(t, true, err == io.EOF)
	})

	t.Run("a client that asks first is told to go on", func(t *testing.T) {
		s := dial(t, url)
		s.send(write + "Expect: 100-continue\n\n")
		s.expect("PUT", "100")
		s.send(level)
		s.expect("PUT", "200")
	})

	t.Run("nothing that a schema names is fetched", func(t *testing.T) {
		var fetched atomic.Bool
		bait := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Store(true) }))
		defer bait.Close()
		client := connect(t, url)
		_, err := client.RegisterSchema(t.Context(), "json", sr.Schema{Type: sr.TypeJSON, Schema: `{"$ref":"` + bait.URL + `/a.json"}`}, -1, -1)
		refused(t, err, 42201, "a.json")
		_, err = client.RegisterSchema(t.Context(), "proto", sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; import "` + bait.URL + `/a.proto";`}, -1, -1)
		refused(t, err, 42201, "a.proto")
		register(t, client, "json", sr.Schema{Type: sr.TypeJSON, Schema: `{"$schema":"` + bait.URL + `/draft"}`})
		same(t, false, fetched.Load())
	})
}

func TestConnectionsBeyondTheLimitAreClosed(t *testing.T) {
	t.Parallel()
	url := startCluster(t, 1, "http.max.connections=1").Registry()
	first := dial(t, url)
	first.send("GET /contexts HTTP/1.1\n\n")
	first.expect("GET", "200")
	_, err := dial(t, url).in.ReadByte()
	same(t, true, err == io.EOF)
}
