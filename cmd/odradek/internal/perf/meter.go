package perf

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// longest is the latency that longer ones count as.
const longest = time.Hour

// A Report is what a stretch of a run has measured.
type Report struct {
	Records          int64   `json:"records"`
	Bytes            int64   `json:"bytes"` // of keys and values, before compression
	Seconds          float64 `json:"seconds"`
	RecordsPerSecond float64 `json:"records_per_second"`
	MiBPerSecond     float64 `json:"mib_per_second"`
	Latency          Latency `json:"latency_ms"`
	// Unfinished records were under way when the run was cut short, and are in no other figure.
	Unfinished int64 `json:"unfinished,omitempty"`
}

// A Latency is in milliseconds, to three digits.
type Latency struct {
	Of   string  `json:"of"`
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99.9"`
	Max  float64 `json:"max"`
}

func (r Report) String() string {
	l := r.Latency
	text := fmt.Sprintf("%d records in %.2f s: %.0f records/s, %.2f MiB/s; %s in ms: mean %.3f, p50 %.3f, p95 %.3f, p99 %.3f, p99.9 %.3f, max %.3f",
		r.Records, r.Seconds, r.RecordsPerSecond, r.MiBPerSecond, l.Of, l.Mean, l.P50, l.P95, l.P99, l.P999, l.Max)
	if r.Unfinished > 0 {
		text += fmt.Sprintf("; %d more were still under way", r.Unfinished)
	}
	return text
}

// Progress says where to report each stretch of a run, and how long one is.
type Progress struct {
	To    io.Writer
	Every time.Duration
}

// A tally is the records of a stretch.
type tally struct {
	began, ended   time.Time
	records, bytes int64
	microseconds   *hdr.Histogram
}

func (t *tally) report(of string) Report {
	ms := func(percentile float64) float64 { return float64(t.microseconds.ValueAtQuantile(percentile)) / 1000 }
	r := Report{
		Records: t.records, Bytes: t.bytes, Seconds: t.ended.Sub(t.began).Seconds(),
		Latency: Latency{of, t.microseconds.Mean() / 1000, ms(50), ms(95), ms(99), ms(99.9), ms(100)},
	}
	if r.Seconds > 0 {
		r.RecordsPerSecond, r.MiBPerSecond = float64(r.Records)/r.Seconds, float64(r.Bytes)/(1<<20)/r.Seconds
	}
	return r
}

// A meter is told of records from any goroutine. Its memory does not grow with their number.
type meter struct {
	of       string
	rate     float64 // of a paced load, or 0
	progress Progress
	sent     atomic.Int64 // measured records

	mu            sync.Mutex
	whole, recent tally
}

func newMeter(of string, rate float64, progress Progress) *meter {
	histogram := func() *hdr.Histogram { return hdr.New(1, longest.Microseconds(), 3) }
	return &meter{of: of, rate: rate, progress: progress, whole: tally{microseconds: histogram()}, recent: tally{microseconds: histogram()}}
}

// expect counts a record that is about to be sent. It is unfinished until it is noted.
func (m *meter) expect(t turn) {
	if t.measured {
		m.sent.Add(1)
	}
}

// note counts records that have just arrived where they were going, and the time that this took.
func (m *meter) note(records, bytes int, since time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	for _, t := range []*tally{&m.whole, &m.recent} {
		if t.began.IsZero() {
			t.began = since
		}
		t.ended, t.records, t.bytes = now, t.records+int64(records), t.bytes+int64(bytes)
		_ = t.microseconds.RecordValue(min(now.Sub(since), longest).Microseconds()) // it fails only out of range
	}
	if now.Sub(m.recent.began) >= m.progress.Every {
		fmt.Fprintln(m.progress.To, m.recent.report(m.of))
		m.recent.microseconds.Reset()
		m.recent = tally{began: now, microseconds: m.recent.microseconds}
	}
}

func (m *meter) report() Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	whole := m.whole
	if m.rate > 0 { // the last record's turn is a part of the run too
		turns := time.Duration(float64(whole.records) / m.rate * float64(time.Second))
		whole.ended = whole.began.Add(max(whole.ended.Sub(whole.began), turns))
	}
	r := whole.report(m.of)
	r.Unfinished = max(m.sent.Load()-r.Records, 0) // a consumer sends none
	return r
}
