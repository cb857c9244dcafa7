package client

import (
	"errors"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Refusal returns the error of a reply, in the broker's own words if it has any.
func Refusal(code int16, message *string) error {
	switch {
	case code == 0:
		return nil
	case message != nil && *message != "":
		return refusal{kerr.TypedErrorForCode(code), *message}
	}
	return kerr.ErrorForCode(code)
}

type refusal struct {
	code  *kerr.Error
	words string
}

func (r refusal) Error() string { return fmt.Sprintf("%s (%s)", r.words, r.code.Message) }
func (r refusal) Unwrap() error { return r.code }

// Denied reports whether an error is for want of an ACL.
func Denied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) ||
		errors.Is(err, kerr.ClusterAuthorizationFailed) || errors.Is(err, kerr.TransactionalIDAuthorizationFailed)
}

// CheckValue refuses a setting that no request can carry.
func CheckValue(name, value string) error {
	if len(value) > math.MaxInt16 {
		return fmt.Errorf("the value of %s has %d bytes, and Kafka's protocol carries at most %d", name, len(value), math.MaxInt16)
	}
	return nil
}
