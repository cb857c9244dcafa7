package streams_test

import (
	"encoding/hex"
	"testing"
	"time"

	"odradek/node/streams"
	"odradek/node/streams/serde"
)

func TestWindowedKeysHaveJavasLayout(t *testing.T) {
	key := streams.Windowed[string]{Key: "k", StartMs: 0x100, EndMs: 0x105}
	for want, keys := range map[string]serde.Serde[streams.Windowed[string]]{
		"6b" + "0000000000000100":                      streams.TimeWindowed(serde.String(), 5*time.Millisecond),
		"6b" + "0000000000000105" + "0000000000000100": streams.SessionWindowed(serde.String()),
	} {
		data, err := keys.Append(nil, key)
		same(t, nil, err)
		same(t, want, hex.EncodeToString(data))

		decoded, err := keys.Decode(data)
		same(t, nil, err)
		same(t, key, decoded)

		_, err = keys.Decode(data[2:])
		says(t, err, "too few for a key with a window")
	}
}
