package kafka

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestOnlyAPartitionsOwnNameParses(t *testing.T) {
	if got, ok := ParseTopicPartition("a-b--12"); !ok || got != (TopicPartition{"a-b-", 12}) {
		t.Errorf("got %+v, %v", got, ok)
	}
	for _, name := range []string{"lost+found", "a", "-1", "a-", "a-01", "a-+1", "a-2147483648", "..-0", "a b-0", strings.Repeat("a", 250) + "-0"} {
		if got, ok := ParseTopicPartition(name); ok {
			t.Errorf("%q is %+v", name, got)
		}
	}
}

func TestAUUIDReadsBackAndNeverLooksLikeAFlag(t *testing.T) {
	random := rand.NewPCG(1, 2)
	for range 1000 {
		id := NewUUID(random)
		if back, err := ParseUUID(id.String()); err != nil || back != id || strings.HasPrefix(id.String(), "-") {
			t.Fatalf("%s came back as %s, %v", id, back, err)
		}
	}
}
