package replica

import (
	"bytes"
	"testing"

	"odradek/node/internal/log"
)

func FuzzSavedProducers(f *testing.F) {
	const newest = 4
	oneBatch := append(append(make([]byte, 24), 1), make([]byte, 34)...)
	f.Add(uint8(newest), oneBatch)
	f.Add(uint8(1), oneBatch[6:57])
	f.Fuzz(func(t *testing.T, version uint8, data []byte) {
		known, err := decodeProducers(log.State{Version: uint16(version % (newest + 1)), Data: data})
		if err != nil {
			return
		}
		for _, p := range known {
			_, _ = p.epoch(), p.end() // which take it to have written something
		}
		written := known.encode()
		if again, err := decodeProducers(log.State{Version: newest, Data: written}); err != nil || !bytes.Equal(again.encode(), written) {
			t.Errorf("%x is not read back: %v", written, err)
		}
	})
}
