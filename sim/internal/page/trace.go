package page

// maxLines bounds the trace that a page holds. Beyond it, the oldest quarter goes.
const maxLines = 2_000_000

// A Trace is lines in the order of time, with indexes into its own texts.
type Trace struct {
	Steps   []Micros `json:"steps"` // each since the line before
	Who     []int32  `json:"who"`
	What    []int32  `json:"what"`
	Dropped int      `json:"dropped"`
	Table

	last  Micros
	limit int
}

// Add appends a line.
func (t *Trace) Add(at Micros, who, what string) {
	if len(t.Steps) == t.limit {
		t.drop(t.limit / 4)
	}
	t.Steps, t.Who, t.What, t.last = append(t.Steps, at-t.last), append(t.Who, t.intern(who)), append(t.What, t.intern(what)), at
}

// drop starts over with the later lines, so that the texts of the others go too.
func (t *Trace) drop(lines int) {
	old, at := *t, Micros(0)
	*t = Trace{Dropped: old.Dropped + lines, limit: old.limit}
	for i, step := range old.Steps {
		if at += step; i >= lines {
			t.Add(at, old.Texts[old.Who[i]], old.Texts[old.What[i]])
		}
	}
}
