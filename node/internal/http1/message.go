package http1

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
)

// Some methods. A pure package cannot take them from net/http.
const (
	MethodGet    = "GET"
	MethodHead   = "HEAD"
	MethodPost   = "POST"
	MethodDelete = "DELETE"
)

// A Field is a line of a header.
type Field struct{ Name, Value string }

// A Header is the fields of a message, in their order.
type Header []Field

// Get joins the values of a name with commas, whatever its case.
func (h Header) Get(name string) string {
	var values []string
	for _, f := range h {
		if strings.EqualFold(f.Name, name) {
			values = append(values, f.Value)
		}
	}
	return strings.Join(values, ",")
}

// Has reports whether a field lists a word.
func (h Header) Has(name, word string) bool {
	for listed := range strings.SplitSeq(h.Get(name), ",") {
		if strings.EqualFold(strings.TrimSpace(listed), word) {
			return true
		}
	}
	return false
}

func (h Header) appendTo(dst []byte, bodyBytes int) []byte {
	for _, f := range h {
		dst = fmt.Appendf(dst, "%s: %s\r\n", f.Name, f.Value)
	}
	return fmt.Appendf(dst, "Content-Length: %d\r\n\r\n", bodyBytes)
}

// A Request has its target taken apart.
type Request struct {
	Method string
	Path   []string // unescaped, without the empty segments
	Query  url.Values
	Header Header
	Body   []byte
}

// Target is the path and the query as they are sent.
func (r *Request) Target() string {
	escaped := make([]string, len(r.Path))
	for i, segment := range r.Path {
		escaped[i] = url.PathEscape(segment)
	}
	return strings.TrimSuffix("/"+strings.Join(escaped, "/")+"?"+r.Query.Encode(), "?")
}

// AppendTo adds the length to the header.
func (r *Request) AppendTo(dst []byte) []byte {
	return append(r.Header.appendTo(fmt.Appendf(dst, "%s %s HTTP/1.1\r\n", r.Method, r.Target()), len(r.Body)), r.Body...)
}

// A Response is an answer.
type Response struct {
	Status int
	Header Header
	Body   []byte
}

var reasons = map[int]string{
	200: "OK", 400: "Bad Request", 401: "Unauthorized", 403: "Forbidden", 404: "Not Found", 405: "Method Not Allowed",
	408: "Request Timeout", 409: "Conflict", 413: "Content Too Large", 422: "Unprocessable Content", 431: "Request Header Fields Too Large",
	500: "Internal Server Error", 501: "Not Implemented", 503: "Service Unavailable", 505: "HTTP Version Not Supported",
}

// AppendHead writes all but the body, and adds its length to the header.
func (r *Response) AppendHead(dst []byte) []byte {
	return r.Header.appendTo(fmt.Appendf(dst, "HTTP/1.1 %d %s\r\n", r.Status, reasons[r.Status]), len(r.Body))
}

// Marshal is encoding/json's for a value that cannot fail it, without its escapes for HTML.
func Marshal[T any](value T) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

// An Error is a refusal in the form of Confluent's APIs. Its code is a status, or one with two more digits.
type Error struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

// Errorf makes one.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }

// Status is the first three digits of the code.
func (e *Error) Status() int {
	if e.Code >= 1000 {
		return e.Code / 100
	}
	return e.Code
}

// Response has the error as its body.
func (e *Error) Response() Response {
	return Response{Status: e.Status(), Header: Header{{"Content-Type", "application/json"}}, Body: Marshal(e)}
}
