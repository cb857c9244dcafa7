package groups

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/textfile"
)

// maxFileBytes bounds a file of offsets.
const maxFileBytes = 64 << 20

// A File is offsets by group. Rows that name no group are under the empty id.
type File map[string]map[client.Partition]int64

// ReadFile reads rows of topic, partition and offset, each after a group if there are several.
func ReadFile(name string) (File, error) {
	data, err := textfile.Read(name, maxFileBytes)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	rows, file := csv.NewReader(strings.NewReader(text)), File{}
	for rows.TrimLeadingSpace, rows.FieldsPerRecord = true, -1; ; {
		row, err := rows.Read()
		switch {
		case errors.Is(err, io.EOF) && len(file) == 0:
			return nil, fmt.Errorf("%s has no rows", name)
		case errors.Is(err, io.EOF):
			return file, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if err := file.add(row); err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
	}
}

func (f File) add(row []string) error {
	for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" && len(row) != 3 { // a spreadsheet pads its rows
		row = row[:len(row)-1]
	}
	switch {
	case strings.TrimSpace(strings.Join(row, "")) == "":
		return nil
	case len(row) == 3:
		row = slices.Insert(row, 0, "")
	case len(row) != 4:
		return fmt.Errorf("a row is topic,partition,offset or group,topic,partition,offset, with commas, not %.80q", strings.Join(row, ","))
	}
	index, indexErr := strconv.ParseUint(strings.TrimSpace(row[2]), 10, 31)
	offset, offsetErr := strconv.ParseUint(strings.TrimSpace(row[3]), 10, 63)
	id, p := row[0], client.Partition{Topic: strings.TrimSpace(row[1]), Index: int32(index)}
	switch earlier, repeated := f[id][p]; {
	case p.Topic == "":
		return errors.New("the topic is empty")
	case indexErr != nil:
		return fmt.Errorf("%.40q is not a partition's number", row[2])
	case offsetErr != nil:
		return fmt.Errorf("%.40q is not an offset", row[3])
	case repeated && earlier != int64(offset):
		return fmt.Errorf("an earlier row gives %s the offset %d, and this one %d", p, earlier, offset)
	case f[id] == nil:
		f[id] = map[client.Partition]int64{}
	}
	f[id][p] = int64(offset)
	return nil
}

// check refuses a file that was written for other groups, and warns of the rows that
// will be passed over. Case and spaces count in a group's id, so it guesses at neither.
func (f File) check(ids []string, warnings io.Writer) error {
	plain := func(id string) string { return strings.ToLower(strings.TrimSpace(id)) }
	others, alike := maps.Clone(f), map[string]string{}
	delete(others, "")
	for _, id := range ids {
		delete(others, id)
		alike[plain(id)] = id
	}
	passedOver := slices.Sorted(maps.Keys(others))
	for _, other := range passedOver {
		if id, ok := alike[plain(other)]; ok {
			return fmt.Errorf("the file has the group %q, which differs from %q only in letter case or spaces; correct or remove its rows", other, id)
		}
	}
	switch {
	case f[""] != nil && len(ids) > 1:
		return errors.New("the file has rows without a group, so it is for one --group")
	case len(others) == 0:
	case len(others) == len(f):
		return fmt.Errorf("the file has rows only for other groups, such as %.80q", passedOver[0])
	default:
		fmt.Fprintf(warnings, "warning: the file's rows for other groups are passed over: %.80q\n", passedOver)
	}
	return nil
}
