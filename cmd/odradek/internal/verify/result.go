package verify

import (
	"errors"
	"fmt"
	"io"
	"time"

	"odradek/checker"
	"odradek/checker/workload"
)

// maxListed bounds each list in the text. The JSON has all.
const maxListed = 10

// A Result is what --json prints.
type Result struct {
	OK bool `json:"ok"`
	// Unchecked says why there is no verdict.
	Unchecked         string `json:"unchecked,omitempty"`
	Topic             string `json:"topic"`
	TopicKept         bool   `json:"topic_kept"`
	TopicGone         bool   `json:"topic_gone"`
	Partitions        int32  `json:"partitions"`
	ReplicationFactor int    `json:"replication_factor"`
	Acks              string `json:"acks"`

	Sent          int   `json:"sent"`
	Acknowledged  int   `json:"acknowledged"`
	Read          int   `json:"read"`
	LongestWaitMs int64 `json:"longest_wait_ms"`

	Lost       harms               `json:"lost"`
	Duplicated harms               `json:"duplicated"`
	Reordered  harms               `json:"reordered"`
	Violations []checker.Violation `json:"violations"`
	Errors     []string            `json:"client_errors"`
}

type harms struct {
	Records int             `json:"records"`
	Where   []workload.Harm `json:"where"`
}

func sum(where []workload.Harm) harms {
	h := harms{Where: append([]workload.Harm{}, where...)} // never null
	for _, harm := range where {
		h.Records += harm.Records
	}
	return h
}

func (r *Result) take(report workload.Report, unchecked error) {
	r.OK, r.TopicGone = unchecked == nil && len(report.Violations) == 0, report.TopicGone
	if unchecked != nil {
		r.Unchecked = unchecked.Error()
	}
	r.Sent, r.Acknowledged, r.Read, r.LongestWaitMs = report.Sent, report.Acknowledged, report.Read, report.LongestWait.Milliseconds()
	r.Lost, r.Duplicated, r.Reordered = sum(report.Lost), sum(report.Duplicated), sum(report.Reordered)
	r.Violations, r.Errors = append([]checker.Violation{}, report.Violations...), []string{}
	for _, err := range report.Errors {
		r.Errors = append(r.Errors, err.Error())
	}
}

// Err is nil for a pass.
func (r *Result) Err() error {
	switch {
	case r.OK:
		return nil
	case r.Unchecked != "":
		return errors.New("there is no verdict: " + r.Unchecked)
	}
	return errors.New("the cluster broke a promise")
}

// Print puts the result in words.
func (r *Result) Print(out io.Writer) {
	fmt.Fprintf(out, "Of %s sent, %d were acknowledged. A consumer read %d meanwhile.\n", counted(r.Sent, "record"), r.Acknowledged, r.Read)
	if r.Unchecked == "" {
		fmt.Fprintf(out, "The longest wait for an acknowledgement was %v.\n", time.Duration(r.LongestWaitMs)*time.Millisecond)
	}
	list(out, "The first errors that the clients met, which break no promise by themselves:", r.Errors)
	switch {
	case r.OK:
		fmt.Fprintln(out, "PASSED: no acknowledged record was lost, duplicated or reordered, and the consumer saw what the logs hold.")
	case r.Unchecked != "":
		fmt.Fprintln(out, "NOT CHECKED: this run says nothing of whether records are safe.")
	default:
		r.printFailure(out)
	}
	if r.TopicKept {
		fmt.Fprintf(out, "The topic %s is kept. Remove it with odradek topics --delete.\n", r.Topic)
	}
}

func (r *Result) printFailure(out io.Writer) {
	fmt.Fprintf(out, "FAILED: %s lost, %d duplicated, %d reordered.\n", counted(r.Lost.Records, "acknowledged record"), r.Duplicated.Records, r.Reordered.Records)
	if r.TopicGone {
		fmt.Fprintf(out, "The cluster no longer has the topic %s.\n", r.Topic)
	}
	r.Lost.print(out, "Acknowledged, but not in the log:", "acknowledged at")
	r.Duplicated.print(out, "In the log more than once:", "repeated at")
	r.Reordered.print(out, "In the log before a record that the same producer had sent earlier:", "at")
	list(out, "The checker's first finding of each kind, where a record is named producer/number:", r.Violations)
	if r.Acks == "1" && r.Lost.Records > 0 {
		fmt.Fprintln(out, "With acks=1 only the leader has a record when it is acknowledged, so a change of leader may lose it. Try --acks all.")
	}
}

func (h harms) print(out io.Writer, heading, at string) {
	const clock = "15:04:05.000"
	lines := make([]string, len(h.Where))
	for i, w := range h.Where {
		lines[i] = fmt.Sprintf("partition %d: %s, %s offsets %d to %d, sent from %s to %s",
			w.Partition, counted(w.Records, "record"), at, w.FirstOffset, w.LastOffset, w.FirstSent.Format(clock), w.LastSent.Format(clock))
	}
	list(out, heading, lines)
}

func list[Line string | checker.Violation](out io.Writer, heading string, lines []Line) {
	if len(lines) > 0 {
		fmt.Fprintln(out, heading)
	}
	for _, line := range lines[:min(len(lines), maxListed)] {
		fmt.Fprintf(out, "  %v\n", line)
	}
	if len(lines) > maxListed {
		fmt.Fprintf(out, "  and %d more, which --json lists\n", len(lines)-maxListed)
	}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
