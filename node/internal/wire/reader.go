package wire

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/kafka"
)

// MaxPartitions bounds the partitions of one Produce or Fetch, and of a fetch session.
const MaxPartitions = 200_000

// maxNameBytes is more than any topic's name has. A session keeps the names that
// it is given, and every reply repeats them.
const maxNameBytes = 255

var (
	errTooManyPartitions = fmt.Errorf("the request names more than %d partitions", MaxPartitions)
	errLongName          = fmt.Errorf("the request has a topic name of more than %d bytes", maxNameBytes)
)

// A Topic is a topic as a request names it: by Name, or from v13 of Produce and
// Fetch on by ID (KIP-516).
type Topic struct {
	Name string
	ID   kafka.UUID
}

const firstTopicIDVersion = 13

// NamesTopicsByID reports how the Produce or Fetch with this header names topics.
func (h *Header) NamesTopicsByID() bool { return h.Version >= firstTopicIDVersion }

// A reader reads the fields whose form depends on the version being flexible.
// After the first fault every read returns zero, and err reports it.
type reader struct {
	kbin.Reader
	flexible bool
}

func (r *reader) err() error {
	if !r.Ok() {
		return ErrMalformed
	}
	return nil
}

// length reads an array's length, which is never more than the bytes left. Null is 0.
func (r *reader) length() int {
	if r.flexible {
		return max(int(r.CompactArrayLen()), 0)
	}
	return max(int(r.ArrayLen()), 0)
}

// text reads a string, null as empty, and returns likely itself if it is equal.
func (r *reader) text(likely string) string {
	var size int
	if r.flexible {
		size = int(r.Uvarint()) - 1
	} else {
		size = int(r.Int16())
	}
	if size < 0 {
		return ""
	}
	if raw := r.Span(size); string(raw) != likely {
		return string(raw)
	}
	return likely
}

func (r *reader) bytes() []byte {
	if r.flexible {
		return r.CompactNullableBytes()
	}
	return r.NullableBytes()
}

// topic reads the next topic into t, whose old name is likely the new one.
func (r *reader) topic(h *Header, t *Topic) error {
	if h.NamesTopicsByID() {
		*t = Topic{ID: r.Uuid()}
	} else {
		*t = Topic{Name: r.text(t.Name)}
	}
	if len(t.Name) > maxNameBytes {
		return errLongName
	}
	return nil
}

// tags skips a struct's tagged fields.
func (r *reader) tags() { r.tagged(0) }

// tagged reads a struct's tagged fields, and returns the one that is wanted, or nil.
func (r *reader) tagged(wanted uint32) (field []byte) {
	if !r.flexible {
		return nil
	}
	for count := r.Uvarint(); count > 0 && r.Ok(); count-- {
		if tag, span := r.Uvarint(), r.Span(int(r.Uvarint())); tag == wanted {
			field = span
		}
	}
	return field
}
