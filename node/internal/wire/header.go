package wire

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"
)

// MinFrameBytes is a key, a version, a correlation id and a null client id.
const MinFrameBytes = 10

// ErrMalformed says that a request ends early or has an impossible length in it.
var ErrMalformed = errors.New("the request is malformed")

// A Header starts every request.
type Header struct {
	Key           int16
	Version       int16
	CorrelationID int32
	ClientID      string
	// Flexible says that this version has compact lengths and tagged fields (KIP-482).
	Flexible bool
}

// Read takes the header off a frame of an API that is flexible from a version
// on. If the client id is the one that h has already, nothing is allocated.
func (h *Header) Read(frame []byte, firstFlexible int16) (body []byte, err error) {
	r := reader{Reader: kbin.Reader{Src: frame}}
	h.Key, h.Version, h.CorrelationID = r.Int16(), r.Int16(), r.Int32()
	h.ClientID = r.text(h.ClientID) // never compact
	h.Flexible = h.Version >= firstFlexible
	r.flexible = h.Flexible
	r.tags()
	return r.Src, r.err()
}
