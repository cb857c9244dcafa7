//go:build long

package process

import (
	"encoding/binary"
	"testing"
	"time"

	"odradek/scenarios/internal/rig"
)

func TestAFrameThatTricklesInTimesOut(t *testing.T) {
	t.Parallel()
	node := rig.StartNode(t)
	conn := dial(t, node.Address)
	_, err := conn.Write(binary.BigEndian.AppendUint32(nil, 1000))
	for sent := 0; err == nil; sent++ {
		if time.Sleep(time.Second); sent == 100 {
			t.Fatal("the connection is still open")
		}
		_, err = conn.Write([]byte{0})
	}
	rig.AwaitLog(t, node, "and hardly any for 30s")
}
