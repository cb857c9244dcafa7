package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"odradek/scenarios/internal/rig"
)

// rates are in records a second.
var rates = []int{1000, 3000, 10_000, 30_000, 100_000, 300_000}

func pointName(rate int, percentile string) string {
	return fmt.Sprintf("end to end at %d records/s, %s µs", rate, percentile)
}

// measureCurve runs odradek perf latency at each rate. A first pass warms the broker.
func (s *session) measureCurve() error {
	program, err := rig.Binary()
	if err == nil {
		err = s.cluster.Start()
	}
	for pass := 0; pass < 2 && err == nil; pass++ {
		for _, rate := range rates {
			if err = s.measurePoint(program, rate, pass > 0); err != nil {
				break
			}
		}
	}
	return err
}

func (s *session) measurePoint(program string, rate int, counts bool) error {
	t, err := s.newTopic(1)
	if err != nil {
		return err
	}
	output, err := rig.Output(exec.Command(program, "perf", "latency", "--json", "--bootstrap-server", s.cluster.Addresses(), "--topic", t.Name,
		"--throughput", strconv.Itoa(rate), "--warmup-records", strconv.Itoa(rate), "--duration", "4s"))
	if err != nil || !counts {
		return err
	}
	var report struct {
		Latency struct{ P50, P99 float64 } `json:"latency_ms"`
	}
	err = json.Unmarshal([]byte(output), &report)
	s.note(pointName(rate, "p50"), report.Latency.P50*1000)
	s.note(pointName(rate, "p99"), report.Latency.P99*1000)
	return err
}

// drawCurve writes a chart with two logarithmic axes.
func (r results) drawCurve(path string) error {
	const left, right, top, bottom, leastMicros, decades = 70.0, 560.0, 20.0, 320.0, 30.0, 3.0
	x := func(rate int) float64 {
		return left + (right-left)*math.Log(float64(rate)/float64(rates[0]))/math.Log(float64(rates[len(rates)-1])/float64(rates[0]))
	}
	y := func(micros float64) float64 {
		return bottom - (bottom-top)*min(math.Log10(micros/leastMicros)/decades, 1)
	}
	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 370" font-family="sans-serif" font-size="13" fill="#333">`)
	add(`<title>Latency against throughput</title><rect width="680" height="370" fill="#fff"/>`)
	for _, ms := range []float64{0.1, 0.3, 1, 3, 10, 30} {
		add(`<path d="M%g %.1fH%g" stroke="#ddd"/><text x="%g" y="%.1f" text-anchor="end">%g ms</text>`, left, y(ms*1000), right, left-8, y(ms*1000)+4, ms)
	}
	for _, rate := range rates {
		add(`<text x="%.1f" y="%g" text-anchor="middle">%d,000</text>`, x(rate), bottom+18, rate/1000)
	}
	add(`<text x="%g" y="%g" text-anchor="middle">records of 100 bytes a second</text>`, (left+right)/2, bottom+40)
	legend := top
	for _, line := range []struct {
		of                               subject
		label, percentile, color, dashes string
	}{
		{kafka, "Kafka", "p99", "#c55a11", "6 4"}, {kafka, "Kafka", "p50", "#c55a11", "none"},
		{odradek, "Odradek", "p99", "#1f5fa8", "6 4"}, {odradek, "Odradek", "p50", "#1f5fa8", "none"},
	} {
		if r[line.of] == nil {
			continue
		}
		var points []string
		for _, rate := range rates {
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(rate), y(r.of(line.of, pointName(rate, line.percentile)))))
		}
		legend += 44
		add(`<path d="M%sM%g %gh60" fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"/>`, strings.Join(points, " "), right+20, legend, line.color, line.dashes)
		add(`<text x="%g" y="%g">%s %s</text>`, right+20, legend-8, line.label, line.percentile)
	}
	add(`</svg>`)
	return os.WriteFile(path, []byte(svg.String()), 0o644)
}
