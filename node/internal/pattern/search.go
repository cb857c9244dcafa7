package pattern

import (
	"regexp"
	"regexp/syntax"
)

// An Allowance is the instructions that several patterns may compile to, together.
type Allowance int

// unicodeCost is what a class of Unicode counts as. Any other character beyond ASCII counts as a tenth of that.
const unicodeCost = 1000

// Search compiles a pattern that may match any part of a text. It returns nil for one that is
// not in RE2's syntax, and when the allowance has become negative.
func (a *Allowance) Search(text string) *regexp.Regexp {
	*a -= Allowance(len(text))
	for _, found := range beyondASCII.FindAllString(text, maxBytes) {
		if found[0] == '\\' {
			*a -= unicodeCost
		} else {
			*a -= unicodeCost / 10
		}
	}
	if *a < 0 {
		return nil
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil
	}
	if *a -= Allowance(cost(parsed)); *a < 0 {
		return nil
	}
	compiled, _ := regexp.Compile(text)
	return compiled
}
