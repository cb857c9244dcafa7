package streams

import (
	"bytes"
	"encoding/binary"
	"errors"

	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/serde"
)

// GroupTableBy groups a table's rows by a new key, with a new value. When a row
// changes, what it gave to its old group is subtracted.
func GroupTableBy[K, V, K2, V2 any](table *Table[K, V], choose func(K, V) (K2, V2)) *Grouped[K2, V2, K2] {
	from := table.flow
	rows := flow[K2, V2]{part: from.part, keys: keying[K2]{serde: inherit[K2](from.keys.serde)}, values: inherit[V2](from.values)}
	return &Grouped[K2, V2, K2]{flow: rows, swaps: func(name string, rows flow[K2, V2]) flow[K2, swap[V2]] {
		// What each row gave last is stored, as a derived table could not tell.
		given := newStore(from.part, name+"-given", from.keys, serde.Bytes())
		values := need(from.part.builder, rows.values, name, "values")
		swaps := flow[K2, swap[V2]]{from.part, &outlet[K2, swap[V2]]{}, rows.keys, swapSerde[V2]{values}, true}
		feed(from, swaps, func(t *task, next sink[K2, swap[V2]]) sink[K, V] {
			topic := (&source{name: name, writer: from.part}).topic(t.layout.application)
			r := regrouper[K, V, K2, V2]{
				given.open(t), newCodec(t, rows.keys.serde, topic+ofKeys, catalog.Stores), newCodec(t, values, topic+ofValues, catalog.Stores), choose, next,
			}
			return r.take
		})
		return swaps.byKey(name)
	}}
}

type regrouper[K, V, K2, V2 any] struct {
	given  *KeyValues[K, []byte]
	keys   *codec[K2]
	values *codec[V2]
	choose func(K, V) (K2, V2)
	next   sink[K2, swap[V2]]
}

func (g *regrouper[K, V, K2, V2]) take(r Record[K, V]) {
	var oldKey []byte
	var leaving *V2
	if stored, found := g.given.Get(r.Key); found {
		key, value, err := splitPair(stored)
		if err != nil {
			g.given.task.fail(err)
			return
		}
		old, ok := g.values.decode(value)
		if oldKey, leaving = key, &old; !ok {
			return
		}
	}
	if r.NoValue {
		if leaving != nil {
			g.given.Delete(r.Key)
			g.leave(r, oldKey, leaving)
		}
		return
	}
	key, value := g.choose(r.Key, r.Value)
	newKey := g.keys.encode(key)
	g.given.Put(r.Key, appendPair(nil, newKey, g.values.encode(value)))
	if leaving != nil && !bytes.Equal(oldKey, newKey) {
		g.leave(r, oldKey, leaving)
		leaving = nil
	}
	g.next(withPair(r, key, swap[V2]{leaving, &value}))
}

func (g *regrouper[K, V, K2, V2]) leave(r Record[K, V], oldKey []byte, leaving *V2) {
	if key, ok := g.keys.decode(oldKey); ok {
		g.next(withPair(r, key, swap[V2]{leaving: leaving}))
	}
}

func aggregateSwaps[K, V, A any](f flow[K, swap[V]], name string, a *Aggregator[K, V, A]) *Table[K, A] {
	return fold(f, name, a.Serde, func(r Record[K, swap[V]], sum A, found bool) A {
		if !found {
			sum = a.empty()
		} else if r.Value.leaving != nil {
			sum = a.Subtract(r.Key, *r.Value.leaving, sum)
		}
		if r.Value.coming != nil {
			sum = a.Add(r.Key, *r.Value.coming, sum)
		}
		return sum
	})
}

// A swap is what leaves a group and what comes to it, at once, so that no sum shows only the one (KIP-904).
type swap[V any] struct{ leaving, coming *V }

// A swapSerde writes a pair. Each half is empty, or a byte and the value.
type swapSerde[V any] struct{ values serde.Serde[V] }

func (s swapSerde[V]) Bind(site catalog.Site) serde.Serde[swap[V]] {
	return swapSerde[V]{catalog.Bind(s.values, site)}
}

func (s swapSerde[V]) Append(dst []byte, value swap[V]) (_ []byte, err error) {
	var halves [2][]byte
	for i, half := range [2]*V{value.leaving, value.coming} {
		if half != nil && err == nil {
			halves[i], err = s.values.Append([]byte{1}, *half)
		}
	}
	return appendPair(dst, halves[0], halves[1]), err
}

func (s swapSerde[V]) Decode(data []byte) (swap[V], error) {
	var halves [2]*V
	first, second, err := splitPair(data)
	for i, half := range [2][]byte{first, second} {
		if len(half) > 0 && err == nil {
			halves[i] = new(V)
			*halves[i], err = s.values.Decode(half[1:])
		}
	}
	return swap[V]{halves[0], halves[1]}, err
}

// appendPair writes the format, the length of the first half, and both.
func appendPair(dst, first, second []byte) []byte {
	return append(append(binary.BigEndian.AppendUint32(append(dst, format), uint32(len(first))), first...), second...)
}

func splitPair(data []byte) (first, second []byte, _ error) {
	const headerBytes = 5
	if len(data) < headerBytes || data[0] != format || int64(binary.BigEndian.Uint32(data[1:])) > int64(len(data)-headerBytes) {
		return nil, nil, errors.New("it is not what GroupTableBy writes")
	}
	end := headerBytes + int(binary.BigEndian.Uint32(data[1:]))
	return data[headerBytes:end], data[end:], nil
}
