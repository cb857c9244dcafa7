package state

import (
	"bytes"
	"iter"

	"github.com/tidwall/btree"

	"odradek/node/env"
)

// Memory is shelves in memory. One machine at a time may use it.
type Memory map[string]*memoryShelf

// Open implements [env.Shelves].
func (m Memory) Open(name string) env.Shelf {
	if m[name] == nil {
		m[name] = &memoryShelf{}
	}
	return m[name]
}

type memoryShelf struct{ entries btree.Map[string, []byte] }

func (m *memoryShelf) Get(key []byte) ([]byte, error) {
	value, _ := m.entries.Get(string(key))
	return value, nil
}

func (m *memoryShelf) Scan(from, below []byte, visit func(key, value []byte) bool) error {
	var scratch []byte
	m.entries.Ascend(string(from), func(key string, value []byte) bool {
		scratch = append(scratch[:0], key...)
		return key < string(below) && visit(scratch, value)
	})
	return nil
}

func (m *memoryShelf) Write(changes iter.Seq2[[]byte, []byte]) error {
	for key, value := range changes {
		if len(value) == 0 {
			m.entries.Delete(string(key))
		} else if old, _ := m.entries.Get(string(key)); len(old) == len(value) {
			copy(old, value)
		} else {
			m.entries.Set(string(key), bytes.Clone(value))
		}
	}
	return nil
}

func (m *memoryShelf) Clear() error {
	m.entries.Clear()
	return nil
}
