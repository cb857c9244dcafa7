package schema

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	magic      = 0
	frameBytes = 5
	maxIndexes = 64
)

// AppendID begins a key or a value in Confluent's wire format. Protobuf goes on with [AppendIndexes].
func AppendID(dst []byte, id ID) []byte {
	return binary.BigEndian.AppendUint32(append(dst, magic), uint32(id))
}

// CutID reverses [AppendID].
func CutID(data []byte) (id ID, rest []byte, _ error) {
	switch {
	case len(data) > 0 && data[0] != magic:
		return 0, nil, fmt.Errorf("it begins with the byte %#02x, and data with a schema begins with 0", data[0])
	case len(data) < frameBytes:
		return 0, nil, fmt.Errorf("it has %d bytes, and a schema's id takes %d", len(data), frameBytes)
	}
	return ID(binary.BigEndian.Uint32(data[1:])), data[frameBytes:], nil
}

// AppendIndexes says which message of a Protobuf schema follows.
func AppendIndexes(dst []byte, indexes []int) []byte {
	if len(indexes) == 1 && indexes[0] == 0 { // the first has a short form
		indexes = nil
	}
	dst = binary.AppendVarint(dst, int64(len(indexes)))
	for _, i := range indexes {
		dst = binary.AppendVarint(dst, int64(i))
	}
	return dst
}

// CutIndexes reverses [AppendIndexes]. It returns at least one.
func CutIndexes(data []byte) (indexes []int, rest []byte, _ error) {
	malformed := false
	next := func() int {
		n, size := binary.Varint(data)
		malformed, data = malformed || size <= 0 || n < 0 || n > MaxBytes, data[max(size, 0):]
		return int(n)
	}
	count := next()
	for i := 0; i < min(count, maxIndexes) && !malformed; i++ {
		indexes = append(indexes, next())
	}
	switch {
	case malformed || count > maxIndexes:
		return nil, nil, errors.New("the indexes of its Protobuf message are malformed")
	case count == 0:
		return []int{0}, data, nil
	}
	return indexes, data, nil
}
