package streams

import (
	"encoding/binary"
	"fmt"
	"math"

	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/serde"
)

// keying is how keys are written, and where they go.
type keying[K any] struct {
	serde       serde.Serde[K] // or nil
	partitioner Partitioner[K] // or nil
	store       *storePlan     // that has them, if they are a table's
}

// stored is the codec of a table's keys.
func (k keying[K]) stored(t *task) *codec[K] {
	return newCodec(t, k.serde, k.store.topic(t.layout.application)+ofKeys, catalog.Stores)
}

// A suffixed serde puts a window behind a key. As in Java, the window does not choose the partition.
type suffixed interface{ suffixBytes() int }

func (k keying[K]) partition(key K, encoded []byte, partitions int32) (int32, error) {
	if k.partitioner != nil {
		index := k.partitioner(key, partitions)
		if index < 0 || index >= partitions {
			return 0, fmt.Errorf("the partitioner gives %d, of %d partitions", index, partitions)
		}
		return index, nil
	}
	if s, ok := k.serde.(suffixed); ok {
		encoded = encoded[:max(len(encoded)-s.suffixBytes(), 0)]
	}
	return int32(murmur2(encoded)&math.MaxInt32) % partitions, nil
}

// murmur2 is the 32-bit MurmurHash2, with the seed of Kafka's Java producer.
func murmur2(data []byte) uint32 {
	const seed, multiplier = 0x9747b28c, 0x5bd1e995
	hash := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		word := binary.LittleEndian.Uint32(data) * multiplier
		hash = hash*multiplier ^ (word^word>>24)*multiplier
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		hash = (hash ^ binary.LittleEndian.Uint32(tail[:])) * multiplier
	}
	hash = (hash ^ hash>>13) * multiplier
	return hash ^ hash>>15
}
