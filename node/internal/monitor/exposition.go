package monitor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An exposition is metrics in Prometheus's text format, which wants the samples of each family together.
type exposition struct {
	names    []string
	families map[string]*[]byte
}

// sample takes labels as names and values in turn.
func (x *exposition) sample(name, value string, labels ...string) {
	text := x.families[name]
	if text == nil {
		kind := "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		text = new(fmt.Appendf(nil, "# TYPE %s %s\n", name, kind))
		x.names, x.families[name] = append(x.names, name), text
	}
	*text = append(*text, name...)
	for i, opening := 0, byte('{'); i < len(labels); i, opening = i+2, ',' {
		*text = appendQuoted(append(append(append(*text, opening), labels[i]...), '='), labels[i+1])
	}
	if len(labels) > 0 {
		*text = append(*text, '}')
	}
	*text = append(append(append(*text, ' '), value...), '\n')
}

// appendQuoted makes valid UTF-8 of a user's text, as the format demands.
func appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		switch c {
		case '\\', '"':
			dst = append(dst, '\\', byte(c))
		case '\n':
			dst = append(dst, `\n`...)
		default:
			dst = append(dst, string(c)...)
		}
	}
	return append(dst, '"')
}

func (x *exposition) put(name string, value int64, labels ...string) {
	x.sample(name, strconv.FormatInt(value, 10), labels...)
}

func thousandths(n int64) string { return fmt.Sprintf("%d.%03d", n/1000, n%1000) }

// timing is in milliseconds.
func (x *exposition) timing(name string, t *timing, labels ...string) {
	recent := t.Since(&t.marks[0])
	for _, q := range []struct {
		label       string
		thousandths int64
	}{{"0.50", 500}, {"0.75", 750}, {"0.95", 950}, {"0.98", 980}, {"0.99", 990}, {"0.999", 999}} {
		x.sample(name, thousandths(recent.Micros(q.thousandths)), append(slices.Clip(labels), "quantile", q.label)...)
	}
	x.put(name+"_count", t.Count, labels...)
	x.sample(name+"_sum", thousandths(t.SumMicros), labels...)
}

func (x *exposition) bytes() (text []byte) {
	for _, name := range x.names {
		text = append(text, *x.families[name]...)
	}
	return text
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
