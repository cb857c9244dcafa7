package quota

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"odradek/node/env"
)

func TestTheNarrowestQuotaWins(t *testing.T) {
	user, client, anyone := Name{Text: "u"}, Name{Text: "c"}, Name{Default: true}
	inKafkasOrder := []Entity{
		{User: user, ClientID: client}, {User: user, ClientID: anyone}, {User: user},
		{User: anyone, ClientID: client}, {User: anyone, ClientID: anyone}, {User: anyone},
		{ClientID: client}, {ClientID: anyone},
	}
	var table Table
	for rank := len(inKafkasOrder); rank > 0; rank-- {
		e := inKafkasOrder[rank-1]
		table = table.With(&Quota{e, map[Meter]int64{Produced: int64(rank)}})
		share := table.OfClient(Produced, "u", "c")
		if share.Rate != int64(rank) || table.OfClient(Fetched, "u", "c").Rate != 0 {
			t.Errorf("with %+v the rate is that of rank %d, or holds for fetches", e, share.Rate)
		}
		// An account is shared by those who differ only in a part that its entity lacks.
		otherUser, otherClient := table.OfClient(Produced, "v", "c"), table.OfClient(Produced, "u", "d")
		if (otherUser == share) != (e.User == Name{}) || (otherClient == share) != (e.ClientID == Name{}) {
			t.Errorf("with %+v another user shares it: %t; another client id: %t", e, otherUser == share, otherClient == share)
		}
	}
}

func TestOneWhoAlwaysWaitsGetsTheRateAndOneBurst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.Int64Range(10, 1e8).Draw(t, "rate")
		var b Bucket
		var now env.Time
		var used int64
		for _, amount := range rapid.SliceOfN(rapid.Int64Range(0, 1e6), 1, 50).Draw(t, "amounts") {
			now, used = now.Add(b.Charge(now, amount, rate, time.Second)), used+amount
		}
		want := max(time.Duration(used)*time.Second/time.Duration(rate)-time.Second, 0)
		if got := time.Duration(now); (got - want).Abs() > time.Microsecond {
			t.Fatalf("%d bytes took %v, want %v", used, got, want)
		}
	})
}

func TestADebtIsPaidAtTheNewRateAndNeverOverflows(t *testing.T) {
	var b Bucket
	if slow, fast := b.Charge(0, 1000, 10, 0), b.Charge(0, 0, 1000, 0); slow != 100*time.Second || fast != time.Second {
		t.Errorf("the waits are %v and %v", slow, fast)
	}
	for _, rate := range []int64{1, 0, math.MaxInt64, 1} {
		if wait := b.Charge(0, math.MaxInt64, rate, 0); wait <= 0 || wait > maxDebt {
			t.Errorf("at the rate %d the wait is %v", rate, wait)
		}
	}
}
