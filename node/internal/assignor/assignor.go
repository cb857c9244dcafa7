package assignor

// Nobody is the owner of a partition that has none.
const Nobody = -1

// A Topic is what an assignor reads and changes. Members are numbered from 0.
type Topic struct {
	// Subscribers rise, and there is at least one.
	Subscribers []int
	// Owners has for each partition one of the subscribers, or [Nobody].
	Owners []int
}

// Range gives each subscriber one run of each topic. So topics that have the same
// size and subscribers are split alike, as a join needs.
func Range(topics []Topic, _ int) {
	for _, t := range topics {
		rest := t.Owners
		for i, member := range t.Subscribers {
			left := len(t.Subscribers) - i
			share := (len(rest) + left - 1) / left
			for j := range share {
				rest[j] = member
			}
			rest = rest[share:]
		}
	}
}
