package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A loginModule is a value of sasl.jaas.config: a Java class, a flag, options and a semicolon.
type loginModule struct {
	class   string // without its package
	options map[string]string
}

// moduleOf names the class that Kafka has for a mechanism.
func moduleOf(m Mechanism) string {
	switch m {
	case Plain:
		return "PlainLoginModule"
	case OAuthBearer:
		return "OAuthBearerLoginModule"
	}
	return "ScramLoginModule"
}

func wellFormedJAAS(value string) error {
	_, err := parseJAAS(value)
	return err
}

// parseJAAS never cites the text, any part of which may be a password.
func parseJAAS(text string) (loginModule, error) {
	const lacksBackslash = "; each of its lines but the last must end with a backslash"
	words, err := scanJAAS(text)
	if err != nil || len(words) == 0 {
		return loginModule{}, err
	}
	if len(words) < 2 || !slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(words[1].text)) {
		return loginModule{}, errors.New(`it must start with the class of a login module and the word "required"`)
	}
	module := loginModule{words[0].text[strings.LastIndexByte(words[0].text, '.')+1:], map[string]string{}}
	for words = words[2:]; len(words) > 0 && !words[0].is(";"); words = words[3:] {
		if len(words) < 3 || words[0].mark || !words[1].is("=") || words[2].mark {
			return loginModule{}, fmt.Errorf(`option %d is not name="value"`, len(module.options)+1)
		}
		module.options[words[0].text] = words[2].text
	}
	switch {
	case len(words) == 0:
		return loginModule{}, errors.New("it does not end with a semicolon" + lacksBackslash)
	case len(words) > 1:
		return loginModule{}, errors.New("it goes on after its semicolon; one setting holds one login module")
	}
	return module, nil
}

type jaasWord struct {
	text string
	mark bool // = or ;
}

func (w jaasWord) is(mark string) bool { return w.mark && w.text == mark }

func scanJAAS(text string) (words []jaasWord, err error) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		word := jaasWord{}
		switch c := text[0]; {
		case strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
			continue
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text, "*/")
			continue
		case c == '\\': // a continuation that was pasted where there are no lines
			text = text[1:]
			continue
		case c == '=' || c == ';':
			word, text = jaasWord{text[:1], true}, text[1:]
		case c == '"' || c == '\'':
			if word.text, text, err = unquoteJAAS(text); err != nil {
				return nil, err
			}
		case strings.HasPrefix(text, "“") || strings.HasPrefix(text, "”"):
			return nil, errors.New(`it has typographic quotes; write them as "`)
		default:
			end := strings.IndexAny(text+" ", " \t\r\n=;\"'")
			word.text, text = text[:end], text[end:]
		}
		words = append(words, word)
	}
	return words, nil
}

func unquoteJAAS(text string) (value, rest string, _ error) {
	const escapes, meanings = "abfnrtv", "\a\b\f\n\r\t\v"
	var b strings.Builder
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == text[0] {
			return b.String(), text[i+1:], nil
		}
		if c == '\\' && i+1 < len(text) {
			i++
			if c = text[i]; strings.IndexByte(escapes, c) >= 0 {
				c = meanings[strings.IndexByte(escapes, c)]
			}
		}
		b.WriteByte(c)
	}
	return "", "", errors.New("a quote is not closed")
}
