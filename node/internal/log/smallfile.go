package log

import (
	"encoding/binary"
	"errors"
	"fmt"

	"odradek/node/env"
	"odradek/node/internal/record"
	"odradek/node/internal/wholefile"
)

// Odradek's own files share an envelope that no version may change: four bytes
// of magic, two of version, the body, and the CRC-32C of all that.
const (
	envelopeHeadBytes = 6
	envelopeTailBytes = 4
)

var errUnreadable = errors.New("the file is not in its format, or does not match its checksum")

func beginEnvelope(dst []byte, magic string, version uint16) []byte {
	return binary.BigEndian.AppendUint16(append(dst, magic...), version)
}

func endEnvelope(data []byte) []byte {
	return binary.BigEndian.AppendUint32(data, record.Checksum(0, data))
}

// A versionError is an intact file that a later release wrote.
type versionError struct {
	path            string
	version, newest uint16
}

func (e *versionError) Error() string {
	return fmt.Sprintf("%s has format version %d, and this release reads only up to %d: run the release that wrote it", e.path, e.version, e.newest)
}

// readEnvelope returns the body of a file whose version is not above newest.
func readEnvelope(disk env.Disk, path, magic string, newest uint16) (body []byte, version uint16, err error) {
	data, err := wholefile.Read(disk, path, wholefile.AnySize)
	if err != nil {
		return nil, 0, err
	}
	end := len(data) - envelopeTailBytes
	if end < envelopeHeadBytes || string(data[:len(magic)]) != magic || binary.BigEndian.Uint32(data[end:]) != record.Checksum(0, data[:end]) {
		return nil, 0, errUnreadable
	}
	if version = binary.BigEndian.Uint16(data[len(magic):]); version > newest {
		return nil, 0, &versionError{path, version, newest}
	}
	return data[envelopeHeadBytes:end], version, nil
}
