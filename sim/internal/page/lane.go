package page

// A Shape is how a lane is painted.
type Shape string

// The shapes. A lane with nothing in it is left out.
const (
	Bars     Shape = "bars"     // spans with labels, stacked where they overlap
	Calls    Shape = "calls"    // many thin spans
	Pins     Shape = "pins"     // moments
	Curves   Shape = "curves"   // numbers over time
	Activity Shape = "activity" // how dense the trace is, of the host that its group is named after
)

// A Style is the meaning of a span. The style sheet has a colour for each, and the script a legend.
type Style string

// The styles.
const (
	Blank Style = ""

	Serving    Style = "serving"
	Changing   Style = "changing"
	Down       Style = "down"
	Paused     Style = "paused"
	Link       Style = "link"
	Fault      Style = "fault"
	Note       Style = "note"
	Controller Style = "controller"

	Leader   Style = "leader"
	Zombie   Style = "zombie"
	InSync   Style = "insync"
	Eligible Style = "eligible"
	Behind   Style = "behind"

	Done    Style = "done"
	Read    Style = "read"
	Unsure  Style = "unsure"
	Refused Style = "refused"
	Lost    Style = "lost"
)

// A Look is what a span shows: its label where there is room, and its detail under the pointer.
type Look struct {
	Style         Style
	Label, Detail string
}

// A Lane is one row.
type Lane struct {
	Group     string `json:"group"`
	Name      string `json:"name"`
	Shape     Shape  `json:"shape"`
	Partition string `json:"partition"` // if set, the lane shows only while that is chosen
	// Spans has five numbers for each: from, length (-1 up to the end), and the texts of its look.
	Spans  []int64  `json:"spans"`
	Curves []*Curve `json:"curves"`

	page *Page
	open Span
	look Look
}

// A Span is the place of one in its lane, counted from 1.
type Span int

const spanNumbers = 5

// NewLane returns a lane that is not yet among the page's.
func (p *Page) NewLane(group, name string, shape Shape) *Lane {
	return &Lane{Group: group, Name: name, Shape: shape, page: p}
}

// Begin adds a span that lasts to the end of the run, unless it is ended.
func (l *Lane) Begin(from Micros, look Look) Span {
	p := l.page
	l.Spans = append(l.Spans, int64(from), -1, int64(p.intern(string(look.Style))), int64(p.intern(look.Label)), int64(p.intern(look.Detail)))
	return Span(len(l.Spans) / spanNumbers)
}

// End ends a span.
func (l *Lane) End(s Span, at Micros) {
	numbers := l.Spans[(s-1)*spanNumbers:]
	numbers[1] = max(int64(at)-numbers[0], 0)
}

// Pin adds a moment.
func (l *Lane) Pin(at Micros, look Look) { l.End(l.Begin(at, look), at) }

// Show makes a lane that has one state at a time look so from now on.
func (l *Lane) Show(now Micros, look Look) {
	if look == l.look {
		return
	}
	if l.open > 0 {
		l.End(l.open, now)
	}
	if l.open, l.look = 0, look; look.Style != Blank {
		l.open = l.Begin(now, look)
	}
}

// A Curve is one node's high watermark and log end. A value of -1 is a gap.
type Curve struct {
	Name string `json:"name"`
	// Points has three numbers for each: time, high watermark and end, each less that of the point before.
	Points []int64 `json:"points"`
	last   [3]int64
}

// Plot says what the values are from now on.
func (c *Curve) Plot(now Micros, watermark, end int64) {
	if len(c.Points) == 0 && end < 0 || len(c.Points) > 0 && c.last[1] == watermark && c.last[2] == end {
		return
	}
	c.Points = append(c.Points, int64(now)-c.last[0], watermark-c.last[1], end-c.last[2])
	c.last = [3]int64{int64(now), watermark, end}
}
