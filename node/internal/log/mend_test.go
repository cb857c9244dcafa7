package log

import (
	"bytes"
	"testing"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
)

const firstSegment = "00000000000000000000.log"

func twins(t *testing.T, configure func(*config.Topic)) (own, other *fixture) {
	own, other = newFixture(t, configure), newFixture(t, configure)
	own.fill(6)
	other.fill(6)
	return own, other
}

// scrub returns the first flaw, as a shard and the steward find it between them.
func (f *fixture) scrub() *Flaw {
	for offset := kafka.Offset(0); offset < f.EndOffset(); {
		stretch, err := f.Stretch(offset)
		if err == nil {
			err = stretch.Check(250, f.world.Env.Memory)
			offset = stretch.Next
		}
		if err != nil {
			flaw, err := f.Examine(offset)
			f.ok(err)
			return flaw
		}
	}
	return nil
}

func (f *fixture) mendFrom(other *fixture, flaw *Flaw) bool {
	spare, err := other.Spare(flaw.Offset)
	f.ok(err)
	mended, err := f.Mend(flaw, spare)
	f.ok(err)
	return mended
}

func TestEveryFlippedBitIsFoundAndMended(t *testing.T) {
	for _, compact := range []bool{false, true} {
		own, other := twins(t, func(topic *config.Topic) { topic.IndexIntervalBytes, topic.Compact = 150, compact })
		for bit := range int64(8 * 6 * batchBytes) {
			own.ok(own.disk.FlipBit(dir+"/"+firstSegment, bit))
			if flaw := own.scrub(); flaw == nil || !own.mendFrom(other, flaw) || !bytes.Equal(own.file(firstSegment), other.file(firstSegment)) {
				t.Fatalf("bit %d of byte %d: %+v", bit%8, bit/8, flaw)
			}
		}
	}
}

func TestZeroedBatchesAreMendedOneAfterTheOther(t *testing.T) {
	own, other := twins(t, func(topic *config.Topic) { topic.IndexIntervalBytes = 0 })
	own.ok(own.active().file.WriteAt(130, make([]byte, 3*batchBytes)))
	for range 4 {
		if flaw, err := own.Examine(4); flaw == nil || !own.mendFrom(other, flaw) {
			t.Fatal(flaw, err)
		}
	}
	if own.scrub() != nil || !bytes.Equal(own.file(firstSegment), other.file(firstSegment)) {
		t.Error("it is not what it was")
	}
}

func TestNoOtherBatchIsWrittenOverAFlaw(t *testing.T) {
	for name, differ := range map[string]func(own, other *fixture){
		"of another epoch": func(_, other *fixture) {
			other.ok(other.restart())
			other.fill(1)
		},
		"of a compacted log": func(own, other *fixture) {
			own.topic.Compact = true
			other.ok(other.Append(logtest.Batch(32, 77)))
			other.ok(other.Write())
		},
	} {
		own, other := twins(t, nil)
		own.fill(1)
		differ(own, other)
		own.ok(own.disk.FlipBit(dir+"/"+firstSegment, 8*(7*batchBytes-1)))
		if damaged := own.file(firstSegment); own.mendFrom(other, own.scrub()) || !bytes.Equal(own.file(firstSegment), damaged) {
			t.Errorf("it has taken a batch %s", name)
		}
	}
}
