package http1

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"odradek/node/env"
)

// A drip gives its bytes a few at a time, and then ends.
type drip struct {
	env.Conn
	left []byte
	size int
}

func (d *drip) Read(p []byte) (int, error) {
	if len(d.left) == 0 {
		return 0, io.EOF
	}
	n := copy(p, d.left[:min(d.size, len(d.left))])
	d.left = d.left[n:]
	return n, nil
}

const maxBodyBytes = 100

func readRequests(stream []byte, size int) (all []*Request, refusal *Error) {
	var in Reader
	var head *Head
	var request *Request
	for conn := (&drip{left: stream, size: size}); ; {
		if head == nil {
			if head, refusal = in.Head(); head != nil {
				request, refusal = head.Request()
			}
		}
		whole := false
		if head != nil && refusal == nil {
			request.Body, whole, refusal = in.Body(head, maxBodyBytes)
		}
		if whole {
			all, head = append(all, request), nil
		} else if progress, _ := in.Fill(conn); refusal != nil || !progress {
			return all, refusal
		}
	}
}

var streams = map[string]string{
	"GET /a%2Fb//c/?x=1 HTTP/1.1\r\nHost: h\r\n\r\n\r\nPUT http://h/ HTTP/1.0\r\ncontent-length:2\r\n\r\nhi": `GET /a%2Fb/c?x=1 "" PUT / "hi" `,
	"POST / HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n2;x=y\r\nab\r\n1\r\nc\r\n0\r\nT: 1\r\n\r\n":        `POST / "abc" `,
	"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n":                             "400",
	"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 1\r\n\r\nx":                                     "400",
	"POST / HTTP/1.1\r\nContent-Length: +1\r\n\r\nx":                                                         "400",
	"POST / HTTP/1.1\r\nContent-Length : 1\r\n\r\nx":                                                         "400",
	"POST / HTTP/1.1\r\nA: b\r\n c\r\n\r\n":                                                                  "400",
	"POST / HTTP/1.1\r\nA: b\nContent-Length: 1\r\n\r\nx":                                                    "400",
	"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nab\r\n":                                       "400",
	"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n65\r\n":                                            "413",
	"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n":                                                     "501",
	"POST / HTTP/1.1\r\nContent-Length: 101\r\n\r\n":                                                         "413",
	"GET /%zz HTTP/1.1\r\n\r\n":                                                                              "400",
	"GET / HTTP/1.1\n\n":                                                                                     "400",
	"PRI * HTTP/2.0\r\n\r\n":                                                                                 "505",
	"\x16\x03\x01":                                                                                           "400",
	strings.Repeat("a", 40_000):                                                                              "431",
	strings.Repeat("a: b\r\n", 200) + "\r\n":                                                                 "431",
}

func TestRequestsAreCutOutHoweverTheyArrive(t *testing.T) {
	for stream, want := range streams {
		for _, size := range []int{1, 7, 1 << 20} {
			got := ""
			requests, refusal := readRequests([]byte(stream), size)
			for _, r := range requests {
				got += fmt.Sprintf("%s %s %q ", r.Method, r.Target(), r.Body)
			}
			if refusal != nil {
				got += fmt.Sprint(refusal.Code)
			}
			if got != want {
				t.Errorf("%.100q by %d: got %s, want %s", stream, size, got, want)
			}
		}
	}
}

func TestARequestComesBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := &Request{
			Method: "POST", Path: rapid.SliceOfN(rapid.StringN(1, 9, -1), 0, 3).Draw(t, "path"),
			Query: url.Values{"q": {rapid.String().Draw(t, "query")}}, Body: rapid.SliceOfN(rapid.Byte(), 0, maxBodyBytes).Draw(t, "body"),
		}
		got, refusal := readRequests(want.AppendTo(want.AppendTo(nil)), rapid.IntRange(1, 50).Draw(t, "size"))
		if diff := cmp.Diff([]*Request{want, want}, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Request{}, "Header")); diff != "" || refusal != nil {
			t.Fatalf("%v; -want +got:\n%s", refusal, diff)
		}
	})
}

// A proxy in front must not find another body than this reader does.
func FuzzBodiesAreThoseOfNetHTTP(f *testing.F) {
	for stream := range streams {
		f.Add([]byte(stream[:min(len(stream), 200)]), uint8(3))
	}
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		requests, _ := readRequests(stream, int(size)+1)
		in := bufio.NewReader(bytes.NewReader(stream))
		for _, ours := range requests {
			theirs, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			if body, err := io.ReadAll(theirs.Body); err != nil {
				return
			} else if !bytes.Equal(body, ours.Body) {
				t.Fatalf("the body is %q here, and %q there", ours.Body, body)
			}
		}
	})
}
