package config

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parse checks a value and returns its canonical spelling, the one that
// DescribeConfigs gives. It forgives stray spaces and letter case.
func (s *setting) parse(raw string) (string, error) {
	if strings.Contains(raw, null) {
		return "", errors.New("the value has a NUL character")
	}
	value := strings.TrimSpace(raw)
	var err error
	switch s.kind {
	case TypeShort, TypeInt, TypeLong:
		value, err = parseWhole(value, s.least, s.most)
	case TypeDouble:
		value, err = parseDouble(value)
	case TypeBoolean:
		value, err = choose(value, []string{"true", "false"})
	case TypeList:
		value, err = parseList(value, s.choices)
	default:
		value, err = choose(value, s.choices)
	}
	if err == nil && s.check != nil {
		err = s.check(value)
	}
	return value, err
}

func parseWhole(value string, least, most int64) (string, error) {
	// A number that does not fit comes back as the nearest that does, with ErrRange.
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return "", fmt.Errorf("%s is not a number", quote(value))
	case n < least || err != nil && n < 0:
		return "", fmt.Errorf("%s is too small: the least is %d", clip(value), least)
	case n > most || err != nil:
		return "", fmt.Errorf("%s is too large: the most is %d", clip(value), most)
	}
	return strconv.FormatInt(n, 10), nil
}

// parseDouble spells a number of everyday size as Java does, and leaves others as they are.
func parseDouble(value string) (string, error) {
	number, ok := decimal(value)
	if !ok {
		return "", fmt.Errorf("%s is not a number", quote(value))
	}
	if number.Sign() != 0 && (number.Cmp(big.NewRat(1, 1000)) < 0 || number.Cmp(big.NewRat(10_000_000, 1)) >= 0) {
		return value, nil
	}
	places, _ := number.FloatPrec()
	return number.FloatString(max(places, 1)), nil
}

// decimal reads a number exactly. The lengths are bounded because a client
// chooses them, and the cost grows with the exponent.
func decimal(value string) (*big.Rat, bool) {
	_, exponent, _ := strings.Cut(strings.ToLower(value), "e")
	if len(value) > 64 || len(exponent) > len("+308") || !madeOf(value, digits+".eE+-") {
		return nil, false
	}
	return new(big.Rat).SetString(value)
}

const digits = "0123456789"

// madeOf says that s has characters, and only those of the alphabet.
func madeOf(s, alphabet string) bool { return s != "" && strings.Trim(s, alphabet) == "" }

func fractionUpTo(limit string) func(string) error {
	return func(value string) error {
		number, _ := decimal(value)
		if most, _ := decimal(limit); number.Sign() < 0 || number.Cmp(most) > 0 {
			return fmt.Errorf("%s is not between 0 and %s", value, limit)
		}
		return nil
	}
}

func parseList(value string, choices []string) (string, error) {
	var canonical []string
	for _, item := range items(value) {
		if item = strings.TrimSpace(item); item == "" {
			return "", fmt.Errorf("%s has an empty item", quote(value))
		}
		item, err := choose(item, choices)
		if err != nil {
			return "", err
		}
		if choices == nil || !slices.Contains(canonical, item) {
			canonical = append(canonical, item)
		}
	}
	return strings.Join(canonical, ","), nil
}

func items(list string) []string {
	if list == "" || list == null {
		return nil
	}
	return strings.Split(list, ",")
}

// choose returns the choice that value spells. With no choices anything goes.
func choose(value string, choices []string) (string, error) {
	if choices == nil {
		return value, nil
	}
	for _, choice := range choices {
		if strings.EqualFold(value, choice) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%s is not one of %s", quote(value), strings.Join(choices, ", "))
}

// clip keeps a message to one short line, whatever it cites.
func clip(value string) string {
	const most = 120
	if len(value) > most {
		return strings.ToValidUTF8(value[:most], "") + "..."
	}
	return value
}

func quote(value string) string { return strconv.Quote(clip(value)) }

// values gives the canonical value of each setting of a table, so reading one cannot fail.
type values func(name string) string

func (v values) text(name string) string   { return strings.TrimPrefix(v(name), null) }
func (v values) list(name string) []string { return items(v(name)) }
func (v values) boolean(name string) bool  { return v(name) == "true" }
func (v values) integer(name string) int   { return int(v.long(name)) }

func (v values) long(name string) int64 {
	n, err := strconv.ParseInt(v(name), 10, 64)
	if err != nil {
		panic(fmt.Sprintf("config: %s is read as a number: %v", name, err))
	}
	return n
}

// duration reads milliseconds. More than a Duration holds is as good as for ever.
func (v values) duration(name string) time.Duration {
	const most = int64(math.MaxInt64 / time.Millisecond)
	return time.Duration(max(-most, min(v.long(name), most))) * time.Millisecond
}
