//go:build peers

package clients

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

const orderInterval = 25 * time.Millisecond

// An order is an input of testdata/Till.java. All about it follows from its number.
type order struct {
	number, customer, amount int
	placed                   time.Time
	paid                     bool
}

func orderAt(opened time.Time, number int) order {
	return order{
		number: number, customer: number % 11, amount: 1 + number*37%100,
		placed: opened.Add(time.Duration(number) * orderInterval), paid: number%7 != 0,
	}
}

func (o order) records() []*kgo.Record {
	key := fmt.Append(nil, o.number)
	records := []*kgo.Record{{Topic: "orders", Key: key, Value: fmt.Append(nil, o.customer), Timestamp: o.placed}}
	if o.paid {
		records = append(records, &kgo.Record{Topic: "payments", Key: key, Value: fmt.Append(nil, o.amount), Timestamp: o.placed})
	}
	return records
}

// judgeTill compares every update, and not only the last of each key, with what the paid orders must give.
func judgeTill(t *testing.T, who string, reader *follower, paid []order) {
	t.Helper()
	var sales, counts, booked []string
	amounts, inSecond := map[int]int{}, map[string]int{}
	for _, o := range paid {
		second := fmt.Sprintf("%d@%d", o.customer, o.placed.Truncate(time.Second).UnixMilli())
		inSecond[second]++
		amounts[o.number] = o.amount
		sales = append(sales, fmt.Sprint(o.number, o.customer, o.amount))
		counts = append(counts, fmt.Sprint(second, " ", inSecond[second]))
		booked = append(booked, fmt.Sprint(o.customer, o.number))
	}
	same(t, "the join for "+who, sortedLines(sales), sortedLines(reader.values("sales")))

	var counted []string
	for _, r := range reader.records("counts") {
		counted = append(counted, fmt.Sprintf("%s %s", r.Key, r.Value))
	}
	same(t, "the windowed counts for "+who, sortedLines(counts), sortedLines(counted))

	// A customer's sales may come in any order, but each adds its amount to the balance before it.
	var entries []string
	balances := map[string]int{}
	for _, r := range reader.records("balances") {
		customer, entry := string(r.Key), numbers(t, string(r.Value))
		if want := balances[customer] + amounts[entry[0]]; entry[1] != want {
			t.Errorf("for %s, order %d takes the balance of customer %s to %d, want %d", who, entry[0], customer, entry[1], want)
		}
		balances[customer], entries = entry[1], append(entries, fmt.Sprint(customer, " ", entry[0]))
	}
	same(t, "the booked orders for "+who, sortedLines(booked), sortedLines(entries))
}

func numbers(t *testing.T, text string) (all []int) {
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.Atoi(word)
		rig.Must(t, err)
		all = append(all, number)
	}
	return all
}

func sortedLines(values []string) string {
	return strings.Join(slices.Sorted(slices.Values(values)), "\n")
}
