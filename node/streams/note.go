package streams

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/klauspost/crc32"
)

// A task's note is the metadata of its first bookmark: the format, its stream time,
// and where each changelog ended, as in "odradek-streams/1 1700000000000 9ae0daaf:42".
const notePrefix = "odradek-streams/"

// label stands for one life of a changelog, in few characters.
func (s *taskStore) label() string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(append(s.changelog.TopicID[:], s.changelog.Topic...)))
}

func (t *task) note() string {
	note := fmt.Appendf(nil, "%s%d %d", notePrefix, format, t.streamMs)
	for _, store := range t.stores {
		note = fmt.Appendf(note, " %s:%d", store.label(), store.end)
	}
	return string(note)
}

// readNote passes over what others have written, such as a tool that has reset the offsets.
func (t *task) readNote(note string) error {
	rest, ours := strings.CutPrefix(note, notePrefix)
	if !ours {
		return nil
	}
	fields := strings.Fields(rest)
	if len(fields) < 2 || fields[0] != strconv.Itoa(format) {
		return fmt.Errorf("its metadata %.40q is of a later release", note)
	}
	streamMs, err := strconv.ParseInt(fields[1], 10, 64)
	if err != nil || streamMs > maxEventMs {
		return fmt.Errorf("its metadata %.40q has no time", note)
	}
	t.streamMs = max(t.streamMs, streamMs)
	for _, field := range fields[2:] {
		label, number, _ := strings.Cut(field, ":")
		end, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return fmt.Errorf("its metadata has %.40q for a changelog's end", field)
		}
		for _, store := range t.stores {
			if store.label() == label {
				store.target = max(store.target, end)
			}
		}
	}
	return nil
}
