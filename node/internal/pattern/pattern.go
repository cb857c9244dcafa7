// Package pattern compiles the regular expressions that clients send. One is matched
// against every topic or transactional id, so its size is bounded.
package pattern

import (
	"regexp"
	"regexp/syntax"

	"odradek/node/internal/kafka"
)

const (
	maxBytes        = 16 << 10
	maxInstructions = 20_000
	maxUnicode      = 8
)

// beyondASCII finds what no topic's name needs. Each takes up to milliseconds to parse.
var beyondASCII = regexp.MustCompile(`[^[:ascii:]]|\\[pP]|\\x\{`)

// Compile reads RE2's syntax, as Kafka does. A pattern must match a whole name. No text is no pattern.
func Compile(text string) (*regexp.Regexp, *kafka.Error) {
	invalid := kafka.InvalidRegularExpression.Errorf
	if text == "" {
		return nil, nil
	}
	if len(text) > maxBytes {
		return nil, invalid("A pattern has at most %d bytes.", maxBytes)
	}
	if len(beyondASCII.FindAllStringIndex(text, maxUnicode+1)) > maxUnicode {
		return nil, invalid("A pattern has at most %d characters or classes of Unicode.", maxUnicode)
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, invalid("%v", err)
	}
	if cost(parsed) > maxInstructions {
		return nil, invalid("The pattern repeats too much.")
	}
	// To print the parsed form instead would take milliseconds for each class such as \S.
	whole, err := regexp.Compile("^(?:" + text + ")$")
	if err != nil { // it ends within a \Q
		whole, err = regexp.Compile("^(?:" + text + `\E)$`)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	return whole, nil
}

// cost is about how many instructions a pattern compiles to.
func cost(r *syntax.Regexp) int {
	total := 1
	if r.Op == syntax.OpLiteral {
		total = len(r.Rune)
	}
	for _, sub := range r.Sub {
		total += cost(sub)
	}
	return total * max(r.Min, r.Max, 1)
}
