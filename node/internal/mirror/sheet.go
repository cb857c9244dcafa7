package mirror

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.uber.org/multierr"

	"odradek/node/config"
	"odradek/node/internal/pattern"
)

// A sheet is properties, and what has been made of them.
type sheet struct {
	properties []config.Property
	byKey      map[string]config.Property
	read       map[string]bool
	problems   error
}

func newSheet(properties []config.Property) *sheet {
	s := &sheet{properties: properties, byKey: map[string]config.Property{}, read: map[string]bool{}}
	for _, p := range properties {
		s.byKey[p.Key] = p
	}
	return s
}

// add notes a problem once, however many flows meet it.
func (s *sheet) add(problem error) {
	if !slices.ContainsFunc(multierr.Errors(s.problems), func(known error) bool { return known.Error() == problem.Error() }) {
		s.problems = multierr.Append(s.problems, problem)
	}
}

// A view finds a key behind the first of some prefixes that has it. A getter
// that meets a bad value notes that, and returns one that will do.
type view struct {
	*sheet
	prefixes []string
}

func (s *sheet) under(prefixes ...string) view { return view{s, prefixes} }

func (v view) find(key string) (found config.Property, set bool) {
	for _, prefix := range slices.Backward(v.prefixes) {
		if p, given := v.byKey[prefix+key]; given {
			found, set, v.read[p.Key] = p, true, true
		}
	}
	return found, set
}

func (v view) fail(key, format string, args ...any) {
	if p, set := v.find(key); set {
		key = p.Origin + ": " + p.Key
	}
	v.add(fmt.Errorf("%s: %s", key, fmt.Sprintf(format, args...)))
}

func (v view) text(key, fallback string) string {
	if p, set := v.find(key); set {
		return strings.TrimSpace(p.Value)
	}
	return fallback
}

func (v view) list(key, fallback string) (items []string) {
	for item := range strings.SplitSeq(v.text(key, fallback), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var (
	legalName   = regexp.MustCompile(`^[\w.-]{1,100}$`)
	hostAndPort = regexp.MustCompile(`^([\w.-]+|\[[\w:.%]+\]):[0-9]{1,5}$`)
)

func isLegal(name string) bool { return legalName.MatchString(name) }

// word reads what becomes a part of a topic's name.
func (v view) word(key, fallback string) string {
	text := v.text(key, fallback)
	if text != "" && !isLegal(text) {
		v.fail(key, "%.100q is not up to 100 letters, digits, '.', '_' and '-'", text)
	}
	return text
}

// choice returns the first of them if the key is not set.
func (v view) choice(key string, choices ...string) string {
	text := v.text(key, choices[0])
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if i < 0 {
		v.fail(key, "%.100q is not one of %s", text, strings.Join(choices, ", "))
	}
	return choices[max(i, 0)]
}

func (v view) truth(key string, fallback bool) bool {
	return v.choice(key, strconv.FormatBool(fallback), strconv.FormatBool(!fallback)) == "true"
}

func (v view) number(key string, fallback, least, most int64) int64 {
	text := v.text(key, strconv.FormatInt(fallback, 10))
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		v.fail(key, "%.100q is not a number from %d to %d", text, least, most)
		return fallback
	}
	return n
}

func (v view) millis(key string, fallback, least int64) time.Duration {
	return time.Duration(v.number(key, fallback, least, math.MaxInt32)) * time.Millisecond
}

// seconds takes a fraction too.
func (v view) seconds(key string, fallback time.Duration) time.Duration {
	p, set := v.find(key)
	d, err := time.ParseDuration(strings.TrimSpace(p.Value) + "s")
	if set && (err != nil || strings.Trim(p.Value, "-.0123456789 ") != "") {
		v.fail(key, "%.100q is not a number of seconds", p.Value)
	} else if set {
		return d
	}
	return fallback
}

// pattern reads a list of regular expressions, any of which may match.
func (v view) pattern(key, fallback string) *regexp.Regexp {
	compiled, refusal := pattern.Compile(strings.Join(v.list(key, fallback), "|"))
	if refusal != nil {
		v.fail(key, "%s (the syntax is RE2's, which has no lookahead)", refusal.Message)
	}
	return compiled
}
