package produce

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// maxLineBytes is a broker's largest request by default. It keeps input that has
// no line ends from taking all memory.
const maxLineBytes = 100 << 20

// A lineReader splits at LF, CRLF or CR, as Java does. It returns a line as soon
// as it ends, without waiting to see whether an LF follows a CR.
type lineReader struct {
	in      *bufio.Reader
	number  int // of the line returned last
	afterCR bool
}

func newLineReader(in io.Reader) *lineReader {
	return &lineReader{in: bufio.NewReaderSize(in, 64<<10)}
}

// next returns a line that the caller may keep, or io.EOF.
func (r *lineReader) next() ([]byte, error) {
	r.number++
	line, err := r.read()
	if err != nil || r.number > 1 {
		return line, err
	}
	if bytes.HasPrefix(line, []byte{0xff, 0xfe}) || bytes.HasPrefix(line, []byte{0xfe, 0xff}) {
		return nil, errors.New("the input is UTF-16: convert it to UTF-8")
	}
	return bytes.TrimPrefix(line, []byte("\uFEFF")), nil
}

func (r *lineReader) read() ([]byte, error) {
	line := []byte{} // an empty line is an empty value, not a null one
	for len(line) <= maxLineBytes {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) && len(line) > 0 {
			return line, nil
		} else if err != nil {
			return nil, err
		}
		// Neither Peek nor Discard can fail within what is buffered.
		chunk, _ := r.in.Peek(r.in.Buffered())
		end := bytes.IndexAny(chunk, "\r\n")
		if end < 0 {
			line, r.afterCR = append(line, chunk...), false
			_, _ = r.in.Discard(len(chunk))
			continue
		}
		restOfCRLF := r.afterCR && chunk[0] == '\n'
		line, r.afterCR = append(line, chunk[:end]...), chunk[end] == '\r'
		_, _ = r.in.Discard(end + 1)
		if !restOfCRLF {
			return line, nil
		}
	}
	return nil, fmt.Errorf("it is longer than %d bytes", maxLineBytes)
}
