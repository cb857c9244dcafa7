package mirror

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/env"
)

const (
	// maxStoredTroubles bounds the owner's record.
	maxStoredTroubles = 200
	// warnInterval is how often the log hears of what a flow is retrying.
	warnInterval = 10 * time.Second
)

// A refusal is why the mirror will not do something, until an operator has acted.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// errAgain says that a step has been made, whose result the next survey will see.
var errAgain = errors.New("it is being set up")

// lasts reports whether trying again will not cure an error.
func lasts(err error) bool {
	return errors.As(err, new(refusal)) || isDenial(err) ||
		isOneOf(err, kerr.InvalidConfig, kerr.InvalidTopicException, kerr.PolicyViolation, kerr.InvalidRequest, kerr.UnsupportedVersion, kerr.InvalidTransactionTimeout)
}

func isDenial(err error) bool {
	return isOneOf(err, kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed)
}

func isRejection(err error) bool {
	return isOneOf(err, env.ErrHandshake, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState)
}

func isOneOf(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// A trouble is what keeps a partition or a topic of the source from being mirrored.
type trouble struct {
	place
	Why   string `json:"why"`
	Lasts bool   `json:"lasts,omitempty"`
	told  bool
}

// The places of what is no topic. No topic can have these names.
var (
	theGroups = place{"(groups)", wholeTopic}
	theACLs   = place{"(ACLs)", wholeTopic}
)

// report notes how something has fared. A lasting trouble hides those that pass.
func (f *flow) report(at place, err error) {
	was := f.troubles[at]
	switch {
	case errors.Is(err, errAgain):
	case err == nil:
		if delete(f.troubles, at); was.told {
			f.log.Info("goes on", "with", at.String())
		}
	case !lasts(err):
		if f.warn(at.String(), err); !was.Lasts {
			f.troubles[at] = trouble{place: at, Why: err.Error()}
		}
	case was.Why != err.Error():
		f.troubles[at], f.beatAt = trouble{place: at, Why: err.Error(), Lasts: true}, 0
	}
	if f.troubles[at].Lasts != was.Lasts {
		f.beatAt = 0
	}
}

// tell logs each lasting trouble once. It follows the commit of their list, since
// a copy of the mirror that has been replaced takes its successor's work for a stranger's.
func (f *flow) tell(committed []trouble) {
	for _, t := range committed {
		if t.Lasts && !t.told && f.troubles[t.place] == t {
			t.told = true
			f.troubles[t.place] = t
			f.log.Error("cannot mirror", "what", t.String(), "why", t.Why)
		}
	}
}

func (f *flow) warn(what string, err error) {
	if now := f.env.Clock.Now(); now >= f.warnAt {
		f.warnAt = now.Add(warnInterval)
		f.log.Warn("will try again", "what", what, "why", err)
	}
}

// listTroubles puts those that last first.
func (f *flow) listTroubles() []trouble {
	var lasting, passing []trouble
	for _, at := range slices.SortedFunc(maps.Keys(f.troubles), comparePlaces) {
		if t := f.troubles[at]; t.Lasts {
			lasting = append(lasting, t)
		} else {
			passing = append(passing, t)
		}
	}
	all := slices.Concat(lasting, passing)
	return all[:min(len(all), maxStoredTroubles)]
}
