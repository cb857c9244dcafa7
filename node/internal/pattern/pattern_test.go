package pattern

import (
	"strings"
	"testing"

	"odradek/node/internal/kafka"
)

func TestAPatternMatchesWholeNames(t *testing.T) {
	for text, want := range map[string]bool{
		`a\.b`: true, `a|a.b`: true, `\Qa.b`: true, `(?i)A\S+`: true, `\pL.\x{62}`: true, `a`: false, `a|b`: false, `\Qa.`: false,
		strings.Repeat(`\S`, maxBytes/2): false,
	} {
		if r, err := Compile(text); err != nil || r.MatchString("a.b") != want {
			t.Errorf("%.20s: the error is %v, and a match should be %v", text, err, want)
		}
	}
}

func TestABadOrCostlyPatternIsRefused(t *testing.T) {
	for _, text := range []string{
		`a)|(b`, strings.Repeat("a", maxBytes+1), strings.Repeat(`.{1000}`, 21),
		strings.Repeat(`\pL`, 9), strings.Repeat(`(?i)[B-\x{1E942}]`, 9), strings.Repeat("(?i)[B-\U0001E942]", 9),
	} {
		if _, err := Compile(text); err == nil || err.Code != kafka.InvalidRegularExpression {
			t.Errorf("%.20s: got %v", text, err)
		}
	}
}
