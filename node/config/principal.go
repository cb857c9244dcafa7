package config

import (
	"fmt"
	"regexp"
	"strings"
)

// A principalRule is one item of ssl.principal.mapping.rules. DEFAULT has no pattern.
type principalRule struct {
	pattern     *regexp.Regexp
	replacement string
	letterCase  string // L, U or empty
}

var (
	ruleSyntax     = regexp.MustCompile(`^(?:DEFAULT|RULE:((?:\\.|[^\\/])*)/((?:\\.|[^\\/])*)/([LU]?))\s*(?:,\s*|$)`)
	javaReferences = regexp.MustCompile(`\\.|\$\d`)
)

func wellFormedRules(value string) error {
	_, err := parseRules(value)
	return err
}

func parseRules(text string) (rules []principalRule, _ error) {
	for text != "" {
		parts := ruleSyntax.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("%s is neither DEFAULT nor RULE:pattern/replacement/ with an optional L or U", quote(text))
		}
		rule := principalRule{replacement: javaReferences.ReplaceAllStringFunc(parts[2], goReference), letterCase: parts[3]}
		if strings.HasPrefix(text, "RULE:") {
			var err error
			if rule.pattern, err = regexp.Compile("^(?:" + parts[1] + ")$"); err != nil {
				return nil, fmt.Errorf("%s is not a pattern that RE2 takes: %w", quote(parts[1]), err)
			}
		}
		rules, text = append(rules, rule), text[len(parts[0]):]
	}
	return rules, nil
}

// goReference translates an escape or a group's number. In Go, $1x would name the group "1x".
func goReference(java string) string {
	if java[0] == '$' {
		return "${" + java[1:] + "}"
	}
	return strings.ReplaceAll(java[1:], "$", "$$")
}

// UserOf returns the name that the first matching rule gives a certificate's subject.
func (g *Guard) UserOf(subject string) (user string, ok bool) {
	for _, rule := range g.rules {
		if rule.pattern == nil {
			return subject, true
		}
		if !rule.pattern.MatchString(subject) {
			continue
		}
		switch user = rule.pattern.ReplaceAllString(subject, rule.replacement); rule.letterCase {
		case "L":
			user = strings.ToLower(user)
		case "U":
			user = strings.ToUpper(user)
		}
		return user, true
	}
	return subject, len(g.rules) == 0
}
