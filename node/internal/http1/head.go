package http1

import (
	"net/url"
	"strconv"
	"strings"
)

// The lengths of a body that are not known in advance.
const (
	chunked    = -1
	untilClose = -2
)

// A Head is a message up to its body.
type Head struct {
	start  [3]string
	Header Header
	length int64
	// Last says that no message follows on the stream.
	Last bool
}

func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c) })
}

func isControl(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }

// IsValue reports whether a text can stand in a header.
func IsValue(text string) bool { return !strings.ContainsFunc(text, isControl) }

func parseHead(text string) (*Head, *Error) {
	lines, h := strings.Split(text, "\r\n"), &Head{}
	if len(lines) > 1+maxFields {
		return nil, Errorf(431, "A header has at most %d fields.", maxFields)
	}
	if copy(h.start[:], strings.SplitN(lines[0], " ", 3)); !IsValue(lines[0]) {
		return nil, Errorf(400, "The first line is not one of HTTP.")
	}
	for i, line := range lines[1:] {
		name, value, found := strings.Cut(line, ":")
		if !found || !isToken(name) || !IsValue(value) {
			return nil, Errorf(400, "Line %d of the header is not NAME: VALUE.", i+1)
		}
		h.Header = append(h.Header, Field{name, strings.Trim(value, " \t")})
	}
	return h, nil
}

// frame finds out where the body ends.
func (h *Head) frame(version string, unsaid int64) *Error {
	if version != "HTTP/1.1" && version != "HTTP/1.0" {
		return Errorf(505, "Only HTTP/1.1 and HTTP/1.0 are spoken here.")
	}
	coding, length := h.Header.Get("Transfer-Encoding"), h.Header.Get("Content-Length")
	switch size, err := strconv.ParseUint(length, 10, 62); {
	case coding != "" && (length != "" || version == "HTTP/1.0"):
		return Errorf(400, "Transfer-Encoding goes neither with Content-Length nor with HTTP/1.0.")
	case strings.EqualFold(coding, "chunked"):
		h.length = chunked
	case coding != "":
		return Errorf(501, "The only Transfer-Encoding is chunked.")
	case length == "":
		h.length = unsaid
	case err != nil:
		return Errorf(400, "Content-Length is not one number.")
	default:
		h.length = int64(size)
	}
	h.Last = version == "HTTP/1.0" || h.Header.Has("Connection", "close") || h.length == untilClose
	return nil
}

// Request reads the head as that of a request.
func (h *Head) Request() (*Request, *Error) {
	target, err := url.ParseRequestURI(h.start[1])
	if err != nil || !isToken(h.start[0]) || !strings.HasPrefix(h.start[2], "HTTP/") {
		return nil, Errorf(400, "The first line is not METHOD /PATH HTTP/1.1.")
	}
	r := &Request{Method: h.start[0], Header: h.Header}
	if r.Query, err = url.ParseQuery(target.RawQuery); err != nil {
		return nil, Errorf(400, "The query is malformed.")
	}
	path, _, _ := strings.Cut(h.start[1], "?")
	if target.Host != "" {
		path = target.EscapedPath()
	}
	for segment := range strings.SplitSeq(path, "/") {
		if plain, _ := url.PathUnescape(segment); plain != "" { // it has been checked
			r.Path = append(r.Path, plain)
		}
	}
	return r, h.frame(h.start[2], 0)
}

// Response reads the head as that of a response to anything but HEAD.
func (h *Head) Response() (*Response, *Error) {
	status, err := strconv.ParseUint(h.start[1], 10, 16)
	if err != nil || status < 100 || status > 599 {
		return nil, Errorf(400, "The first line is not HTTP/1.1 STATUS.")
	}
	r := &Response{Status: int(status), Header: h.Header}
	if status < 200 || status == 204 || status == 304 {
		return r, nil
	}
	return r, h.frame(h.start[0], untilClose)
}

// HasBody is known once the head has been read as a request's or a response's.
func (h *Head) HasBody() bool { return h.length != 0 }
