package spill

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"odradek/disksim"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
)

func drain(s *Sorter) (items []Item, err error) {
	for done := false; !done && err == nil; {
		done, err = s.Settle(7)
	}
	for ok := true; ok && err == nil; {
		var item Item
		if item, ok, err = s.Next(); ok {
			items = append(items, Item{item.Rank, bytes.Clone(item.Key), item.Offset})
		}
	}
	return items, err
}

func TestTheLatestOfEachKeyComesOutInOrderInAnyMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		disk := disksim.New(rand.NewPCG(1, 2))
		s := New(&logtest.NewWorld(disk).Env, "/spill", rapid.SampledFrom([]int64{-1, 300, 2000, 1 << 20}).Draw(t, "memory"))
		ranks := rapid.SampledFrom([]uint64{1, 3, 1000}).Draw(t, "ranks")
		var want []Item
		for _, n := range rapid.SliceOfN(rapid.Uint64Range(0, 9999), 100, 400).Draw(t, "items")[rapid.IntRange(0, 100).Draw(t, "skip"):] {
			item := Item{n % 100 % ranks, bytes.Repeat([]byte{byte(n % 3)}, int(n%100)), kafka.Offset(n / 100)}
			if err := s.Add(item); err != nil {
				t.Fatal(err)
			}
			if i := slices.IndexFunc(want, func(w Item) bool { return w.sameKey(&item) }); i >= 0 {
				want[i].Offset = max(want[i].Offset, item.Offset)
			} else {
				want = append(want, item)
			}
		}
		slices.SortFunc(want, func(a, b Item) int { return a.compare(&b) })
		got, err := drain(s)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Fatal(err, diff)
		}
		s.Close()
		if disk.Settle(); len(disk.Files()) > 0 {
			t.Fatal("files are left")
		}
	})
}

func TestAFlippedBitInARunIsAnError(t *testing.T) {
	for bit := int64(0); bit < 8*200; bit += 3 {
		disk := disksim.New(rand.NewPCG(1, 2))
		s := New(&logtest.NewWorld(disk).Env, "/spill", 1000)
		for i := range 50 {
			if err := s.Add(Item{uint64(i), []byte("key"), 1}); err != nil {
				t.Fatal(err)
			}
		}
		if err := disk.FlipBit(s.file.path, bit); err != nil {
			t.Fatal(err)
		}
		if _, err := drain(s); err == nil {
			t.Fatalf("bit %d goes unnoticed", bit)
		}
	}
}
