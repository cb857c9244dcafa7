package wire

import (
	"bytes"
	"encoding/binary"
	"testing"

	"pgregory.net/rapid"

	"odradek/node/env"
)

func TestFramesComeOutWholeHoweverTheyArrive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.OneOf(rapid.IntRange(MinFrameBytes, 40), rapid.IntRange(4000, 4200), rapid.IntRange(60_000, 300_000))
		var want [][]byte
		var stream []byte
		for i, n := range rapid.SliceOfN(size, 1, 12).Draw(t, "sizes") {
			want = append(want, bytes.Repeat([]byte{byte(i), 1, 2}, n)[:n])
			stream = append(binary.BigEndian.AppendUint32(stream, uint32(n)), want[i]...)
		}

		memory, conn := &countingMemory{}, &pipe{}
		in := Input{Memory: memory}
		var got [][]byte
		var holds []env.Buffer
		for len(got) < len(want) {
			if frame := in.Frame(); frame != nil {
				got, holds = append(got, frame), append(holds, in.Retain())
				in.Consume()
			} else if rapid.Bool().Draw(t, "short") && in.Outgrown() > 0 {
				in.Fit()
			} else if progress, _ := in.Fill(conn); !progress {
				if rapid.Bool().Draw(t, "distrust") {
					in.Distrust()
				}
				n := min(rapid.OneOf(rapid.IntRange(1, 7), size).Draw(t, "arrival"), len(stream))
				conn.arrived, stream = stream[:n], stream[n:]
			}
		}
		for i := range want {
			if !bytes.Equal(got[i], want[i]) {
				t.Fatalf("frame %d changed while it was held", i)
			}
			holds[i].Release()
		}
		if memory.lent != 0 {
			t.Fatalf("%d buffers are held between frames", memory.lent)
		}
	})
}

func TestAClaimedSizeGetsNoMemory(t *testing.T) {
	const claimed, arrived = 100 << 20, 50_000
	memory := &countingMemory{}
	conn := &pipe{arrived: append(binary.BigEndian.AppendUint32(nil, claimed), make([]byte, arrived)...)}
	in := Input{Memory: memory}
	for progress := true; progress; {
		progress, _ = in.Fill(conn)
	}
	if in.Pending() != sizeBytes+arrived || memory.largest > 2*in.Pending()+prefixBytes {
		t.Errorf("holds %d bytes in a buffer of %d", in.Pending(), memory.largest)
	}
}

func TestWithoutTrustAFrameWaitsInTheSmallestBuffer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		conn, sizes := &pipe{}, rapid.SliceOfN(rapid.IntRange(MinFrameBytes, 100_000), 1, 8).Draw(t, "sizes")
		for _, size := range sizes {
			conn.arrived = append(binary.BigEndian.AppendUint32(conn.arrived, uint32(size)), make([]byte, size)...)
		}
		in := Input{Memory: &countingMemory{}}
		for left := len(sizes); left > 0; {
			switch in.Distrust(); {
			case in.Frame() != nil:
				in.Consume()
				left--
			case in.Outgrown() <= env.UncountedBufferBytes:
				_, _ = in.Fill(conn)
			case in.Held() > 2*env.UncountedBufferBytes:
				t.Fatalf("a frame of %d bytes asks for room while it holds %d", in.Outgrown(), in.Held())
			default:
				in.Fit()
			}
		}
	})
}
