package page

import (
	"time"

	"odradek/node/env"
)

// Micros is a time on the page: microseconds since the run began.
type Micros int64

// Nowhen is the time of a finding that has none.
const Nowhen Micros = -1

// At converts a simulated time.
func At(t env.Time) Micros { return Micros(t / env.Time(time.Microsecond)) }

// A Page is all that is drawn of one run.
type Page struct {
	Title    string    `json:"title"`
	Facts    []string  `json:"facts"`
	Plan     string    `json:"plan"`
	End      Micros    `json:"end"`
	Healed   Micros    `json:"healed"`  // when the faults ended, or Nowhen
	Stopped  bool      `json:"stopped"` // before it could be judged
	Findings []Finding `json:"findings"`
	// Partitions are those that lanes are about, the most interesting first.
	Partitions []string  `json:"partitions"`
	Lanes      []*Lane   `json:"lanes"` // from the top
	Drawings   []Drawing `json:"drawings"`

	Trace Trace `json:"trace"`
	Table       // of the lanes
}

// A Finding is a broken promise, or a loss that breaks none.
type Finding struct {
	Broken    bool   `json:"broken"`
	Kind      string `json:"kind"`
	Promise   string `json:"promise"` // in plain words, or empty
	Message   string `json:"message"`
	At        Micros `json:"at"`
	Partition string `json:"partition"` // or empty
	Group     string `json:"group"`     // of the lanes of a node that it names, or empty
}

// A Drawing is a page within the page. Its HTML comes from [Porcupine].
type Drawing struct {
	Caption string `json:"caption"`
	HTML    string `json:"html"`
}

// New returns an empty page.
func New() *Page { return &Page{Healed: Nowhen, Trace: Trace{limit: maxLines}} }

// A Table numbers texts, so that each is stored once.
type Table struct {
	Texts []string `json:"texts"`
	index map[string]int32
}

func (t *Table) intern(text string) int32 {
	i, known := t.index[text]
	if !known {
		if t.index == nil {
			t.index = map[string]int32{}
		}
		i = int32(len(t.Texts))
		t.index[text], t.Texts = i, append(t.Texts, text)
	}
	return i
}
