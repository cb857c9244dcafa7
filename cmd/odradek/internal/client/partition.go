package client

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Partition is named as Kafka's tools name it, orders-0.
type Partition struct {
	Topic string
	Index int32
}

func (p Partition) String() string { return fmt.Sprintf("%s-%d", p.Topic, p.Index) }

// Sorted returns the keys of a map by topic and index.
func Sorted[V any](m map[Partition]V) []Partition {
	return slices.SortedFunc(maps.Keys(m), func(a, b Partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
	})
}

// JoinPartitions lists partitions with a separator.
func JoinPartitions(partitions []Partition, separator string) string {
	names := make([]string, len(partitions))
	for i, p := range partitions {
		names[i] = p.String()
	}
	return strings.Join(names, separator)
}

// JoinBrokers lists broker ids with commas.
func JoinBrokers(ids ...int32) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.Itoa(int(id))
	}
	return strings.Join(names, ",")
}

// ParseBroker reads a broker id.
func ParseBroker(text string) (int32, error) {
	id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a broker id", text)
	}
	return int32(id), nil
}
