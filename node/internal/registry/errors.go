package registry

import "odradek/node/internal/http1"

// Confluent's error codes.
const (
	forbidden             = 40301
	subjectNotFound       = 40401
	versionNotFound       = 40402
	schemaNotFound        = 40403
	subjectSoftDeleted    = 40404
	subjectNotSoftDeleted = 40405
	versionSoftDeleted    = 40406
	versionNotSoftDeleted = 40407
	levelNotConfigured    = 40408
	modeNotConfigured     = 40409
	incompatibleSchema    = 409
	invalidSchema         = 42201
	invalidVersion        = 42202
	invalidLevel          = 42203
	invalidMode           = 42204
	notPermitted          = 42205
	referenceExists       = 42206
	invalidSubject        = 42208
	TooLarge              = 42209
	invalidRuleSet        = 42210
	StoreFailed           = 50001
	TimedOut              = 50002
)

func noSubject(subject string) *http1.Error {
	return http1.Errorf(subjectNotFound, "Subject '%s' not found.", subject)
}

func invalid(why error) *http1.Error {
	const mostBytes = 2000
	text := why.Error()
	if len(text) > mostBytes { // the way to a field comes first, and its fault last
		text = text[:mostBytes/2] + " ... " + text[len(text)-mostBytes/2:]
	}
	return http1.Errorf(invalidSchema, "Invalid schema: %s", text)
}
