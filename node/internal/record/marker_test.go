package record

import (
	"encoding/hex"
	"math"
	"testing"
)

func TestAMarkerIsKafkasControlBatch(t *testing.T) {
	m := Marker{Producer: 7, Epoch: 2, Commit: true, CoordinatorEpoch: 3}
	b := m.Batch(1000)
	const want = "0030" + "00000000" + "00000000000003e8" + "00000000000003e8" + "0000000000000007" + "0002" + "ffffffff" + "00000001" +
		"20" + "000000" + "08" + "00000001" + "0c" + "000000000003" + "00"
	if got := hex.EncodeToString(b[ChecksumStart:]); got != want || b.CheckCRC() != nil || b.Size() != int64(len(b)) {
		t.Errorf("got %s, want %s", got, want)
	}
	for size := HeaderBytes; size <= len(b); size++ {
		if got, ok := b[:size].Marker(); ok != (size == len(b)) || ok && got != m {
			t.Errorf("%d bytes give %v and %v", size, got, ok)
		}
	}
}

func TestAMarkerWithADeleteHorizonIsStillOne(t *testing.T) {
	m := Marker{Producer: 7}
	stamped, _, err := new(Codecs).Sift(nil, m.Batch(0), math.MaxInt64, func(Keyed) bool { return true })
	_, set := Batch(stamped).DeleteHorizon()
	if got, ok := Batch(stamped).Marker(); got != m || !ok || !set || err != nil || len(stamped) > MaxMarkerBytes {
		t.Errorf("got %v and %v from %x", got, err, stamped)
	}
}
