package groups

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/cmd/odradek/internal/client"
)

// A Selection is partitions by topic. Nil is all of a topic's.
type Selection map[string][]int32

// ParseSelection reads arguments such as orders and orders:0,1.
func ParseSelection(arguments []string) (Selection, error) {
	selection, whole := Selection{}, map[string]bool{}
	for _, argument := range arguments {
		topic, list, some := strings.Cut(argument, ":")
		if topic == "" {
			return nil, fmt.Errorf("%q names no topic", argument)
		}
		for item := range strings.SplitSeq(list, ",") {
			index, err := strconv.ParseUint(strings.TrimSpace(item), 10, 31)
			if some && err != nil {
				return nil, fmt.Errorf("%q is not a topic, or one with partitions such as orders:0,1", argument)
			}
			selection[topic] = append(selection[topic], int32(index))
		}
		if whole[topic] = whole[topic] || !some; whole[topic] {
			selection[topic] = nil
		}
	}
	return selection, nil
}

// resolve lists the partitions in order, if all exist.
func (selection Selection) resolve(ctx context.Context, s client.Session) (all []client.Partition, err error) {
	names := slices.Sorted(maps.Keys(selection))
	if len(names) == 0 {
		return nil, nil
	}
	topics, err := kadm.NewClient(s.Client).ListTopicsWithInternal(ctx, names...)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		t, indexes := topics[name], selection[name]
		if errors.Is(t.Err, kerr.UnknownTopicOrPartition) {
			return nil, fmt.Errorf("topic %q does not exist", name)
		} else if t.Err != nil {
			return nil, fmt.Errorf("topic %q: %w", name, t.Err)
		}
		if indexes == nil {
			indexes = t.Partitions.Numbers()
		}
		if last := slices.Max(indexes); int(last) >= len(t.Partitions) {
			return nil, fmt.Errorf("topic %q has no partition %d: its last is %d", name, last, len(t.Partitions)-1)
		}
		all = appendPartitions(all, name, indexes)
	}
	return slices.Compact(all), nil
}

// ParseTime reads 2030-01-02T15:04:05.000, which is in UTC unless a zone follows.
func ParseTime(text string) (time.Time, error) {
	for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse("2006-01-02T15:04:05"+zone, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2030-01-02T15:04:05.000", text)
}

var isoDuration = regexp.MustCompile(`(?i)^P(?:(\d{1,5})D)?(?:T((?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?))?$`)

// ParseDuration reads ISO 8601's form, such as P1DT30M.
func ParseDuration(text string) (time.Duration, error) {
	if parts := isoDuration.FindStringSubmatch(text); parts != nil && parts[1]+parts[2] != "" {
		days, _ := strconv.Atoi(parts[1]) // digits or nothing
		if d, err := time.ParseDuration(fmt.Sprintf("%dh%s", days*24, strings.ToLower(parts[2]))); err == nil {
			return d, nil
		}
	}
	return 0, fmt.Errorf("%q is not a duration such as P1DT2H30M", text)
}
