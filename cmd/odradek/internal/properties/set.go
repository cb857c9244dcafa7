package properties

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.uber.org/multierr"

	"odradek/node/config"
)

// A Set is the properties of one purpose. A getter that meets a bad value
// returns its fallback and leaves the complaint to [Set.Finish].
type Set struct {
	values   map[string]string
	origins  map[string]string // of those from a file
	read     map[string]bool
	problems error
}

// Gather reads a properties file, unless its name is empty, and lays key=value pairs over it.
func Gather(file string, pairs []string) *Set {
	s := &Set{values: map[string]string{}, origins: map[string]string{}, read: map[string]bool{}}
	if file != "" {
		s.problems = s.readFile(file)
	}
	for i, pair := range pairs {
		if key, value, ok := strings.Cut(pair, "="); ok {
			s.Put(strings.TrimSpace(key), value)
		} else {
			s.Refuse(fmt.Sprintf("property %d of the command line", i+1), "a property is written as key=value")
		}
	}
	return s
}

func (s *Set) readFile(name string) error {
	properties, err := ReadFile(name)
	for _, p := range properties {
		s.Put(p.Key, p.Value)
		s.origins[p.Key] = p.Origin
	}
	return err
}

// Put gives a key a value, over any that it had.
func (s *Set) Put(key, value string) { s.values[key] = value }

// Refuse records a problem with a key.
func (s *Set) Refuse(key, format string, args ...any) {
	s.Fail(fmt.Errorf("%s: %s", key, fmt.Sprintf(format, args...)))
}

// Fail records a problem that names its own key, unless another reader has met it too. Nil is none.
func (s *Set) Fail(err error) {
	if err != nil && (s.problems == nil || !strings.Contains(s.problems.Error(), err.Error())) {
		s.problems = multierr.Append(s.problems, err)
	}
}

// Lookup returns a value as it was written, blanks and all, as a separator needs.
func (s *Set) Lookup(key string) (string, bool) {
	s.read[key] = true
	value, ok := s.values[key]
	return value, ok
}

// Text is Lookup with a fallback.
func (s *Set) Text(key, fallback string) string {
	if value, ok := s.Lookup(key); ok {
		return value
	}
	return fallback
}

// Choice returns one of the choices, and the first if the key is not set.
func (s *Set) Choice(key string, choices ...string) string {
	value := strings.TrimSpace(s.Text(key, choices[0]))
	for _, choice := range choices {
		if strings.EqualFold(value, choice) {
			return choice
		}
	}
	s.Refuse(key, "%q is not one of %s", value, strings.Join(choices, ", "))
	return choices[0]
}

// Bool returns a truth value.
func (s *Set) Bool(key string, fallback bool) bool {
	return s.Choice(key, strconv.FormatBool(fallback), strconv.FormatBool(!fallback)) == "true"
}

// Int returns a number from least up to the protocol's largest.
func (s *Set) Int(key string, fallback, least int32) int32 {
	value, ok := s.Lookup(key)
	if !ok {
		return fallback
	}
	n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 32)
	if err != nil || int32(n) < least {
		s.Refuse(key, "%q is not a number from %d to %d", value, least, math.MaxInt32)
		return fallback
	}
	return int32(n)
}

// Millis returns a span of time that is written in milliseconds.
func (s *Set) Millis(key string, fallback, least time.Duration) time.Duration {
	return time.Duration(s.Int(key, int32(fallback.Milliseconds()), int32(least.Milliseconds()))) * time.Millisecond
}

// Finish returns every problem, and warns of the keys that nothing has read.
func (s *Set) Finish(warnings io.Writer) error {
	unread := slices.DeleteFunc(slices.Sorted(maps.Keys(s.values)), func(key string) bool { return s.read[key] })
	for i, key := range unread {
		if !isName(key) || s.values[key] == "" && !strings.Contains(key, ".") {
			unread[i] = cmp.Or(s.origins[key], "one on the command line")
		}
	}
	if len(unread) > 0 {
		fmt.Fprintf(warnings, "warning: these properties have no effect here: %s\n", strings.Join(unread, ", "))
	}
	return s.problems
}

// ReadFile parses a .properties file, and reads no more of it than one may hold.
func ReadFile(name string) ([]config.Property, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	data, err := io.ReadAll(io.LimitReader(file, config.MaxPropertiesBytes+1))
	if err != nil {
		return nil, err
	}
	return config.ParseProperties(name, data)
}
