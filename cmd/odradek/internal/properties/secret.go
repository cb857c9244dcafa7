package properties

import (
	"regexp"
	"strconv"
)

var (
	secretWords = regexp.MustCompile(`(?i)passw|passphrase|secret|scram|jaas|keystore\.key|user_|PRIVATE KEY`)
	nameShape   = regexp.MustCompile(`^[a-z]+(\.[\w-]+)*$`)
)

// Secretive reports whether any part of some settings, however they are mistyped, may be a secret.
func Secretive(text string) bool { return secretWords.MatchString(text) }

// Cite quotes text for an error, unless it is [Secretive].
func Cite(text string) string {
	if Secretive(text) {
		return "(not shown, as it may hold a secret)"
	}
	return strconv.Quote(text)
}

// isName tells a key from a line of a password or a private key, which becomes
// one when the line before it lacks its backslash.
func isName(key string) bool { return nameShape.MatchString(key) }
