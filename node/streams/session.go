package streams

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/env"
)

const (
	retryPause = 200 * time.Millisecond
	// farewellTime is how long a session that has ended tries to abort and to leave its group.
	farewellTime = 2 * time.Second
)

// A session is an instance's life from joining its group to the first failure. It has a client
// of its own, so the next one trusts no route, coordinator or offset that this one has believed.
type session struct {
	*Instance
	client *client.Client
	survey survey
	layout *layout // nil until the topics are known
	outbox *outbox

	member      *client.Member // nil before it has joined, and after it has left
	tasks       []*task
	announced   bool   // it has had an assignment
	rebalancing bool   // so it may not process
	proceed     func() // lets the rebalance begin, once all is committed
	locateAt    env.Time
	turn        int // of the task that goes first

	committer

	// retiring is why it ends after its next commit, if it does.
	retiring *ending
	ending
	ended    bool
	giveUpAt env.Time // on the last commit, or on the farewell

	stirred bool     // a callback has run since it last looked for work
	wakeAt  env.Time // when there is some without that
}

// An ending is why a session ends. The zero value is an orderly end.
type ending struct {
	cause error
	fatal bool
}

func newSession(in *Instance) *session {
	s := &session{Instance: in, giveUpAt: env.Never}
	options := in.config.Client
	turn := in.sessions % len(options.Bootstrap)
	options.Bootstrap, options.Refused = slices.Concat(options.Bootstrap[turn:], options.Bootstrap[:turn]), s.refused
	s.client = client.New(in.env, options)
	in.sessions++
	return s
}

func (s *session) flush() {
	budget := newSlice(s.clock.Now())
	for s.stirred = true; s.stirred; {
		s.stirred, s.wakeAt = false, env.Never
		s.work(&budget)
		s.client.Flush()
		s.stirred = s.catalog.Flush() || s.stirred
	}
}

// due reports whether a time has come, and otherwise has the session woken then.
func (s *session) due(at env.Time) bool {
	if at <= s.clock.Now() {
		return true
	}
	s.wakeAt = min(s.wakeAt, at)
	return false
}

func (s *session) work(budget *slice) {
	if s.stopping {
		s.retire(ending{})
	}
	if s.due(s.giveUpAt) && !s.ended {
		s.end(ending{cause: errors.Join(s.retiring.cause, errors.New("the last commit took too long")), fatal: s.retiring.fatal})
	}
	if s.ended {
		return
	}
	if s.surveyTopics(); s.layout != nil {
		s.prepareTasks()
		s.process(budget)
		s.checkTasks()
		s.commitIfDue()
	}
	if s.retiring != nil && s.clean() {
		s.end(*s.retiring)
	}
	if proceed := s.proceed; proceed != nil && !s.ended && s.clean() {
		s.proceed = nil
		proceed()
	}
}

func (s *session) checkTasks() {
	if err := s.catalog.Err(); err != nil {
		s.retire(ending{err, true})
	}
	for _, t := range s.tasks {
		if t.err != nil {
			s.end(ending{fmt.Errorf("task %v: %w", t, t.err), true})
		} else if t.stuck != nil {
			s.retire(ending{t.stuck, true})
		}
	}
}

// retire ends the session once what it has done is committed.
func (s *session) retire(why ending) {
	if s.retiring == nil && !s.ended {
		s.retiring, s.giveUpAt, s.stirred = &why, s.clock.Now().Add(s.config.TransactionTimeout), true
	}
}

// fail ends the session over an error of the client's.
func (s *session) fail(doing string, err error) {
	s.end(ending{fmt.Errorf("%s: %w", doing, err), isFatal(err)})
}

// end gives up all that is not committed.
func (s *session) end(why ending) {
	if s.ended {
		return
	}
	s.ending, s.ended, s.stirred, s.giveUpAt = why, true, true, s.clock.Now().Add(farewellTime)
	for _, t := range s.tasks {
		s.closeTask(t)
	}
	if s.tasks = nil; s.member != nil {
		s.member.Leave()
	}
	if s.transaction != nil && s.stage != finishing {
		s.transaction.Abort(func(error) { s.transaction = nil })
	}
}

func (s *session) over() bool {
	return s.ended && (s.member == nil && s.transaction == nil || s.giveUpAt <= s.clock.Now())
}

func (s *session) refused(err error) {
	// A broker that restarts breaks handshakes too, so only one that has never worked counts.
	if errors.Is(err, env.ErrHandshake) && (s.layout != nil || s.sessions > 1) {
		s.survey.complain(s, err)
		return
	}
	s.end(ending{err, true})
}

// isFatal reports whether an error is one that only a person can cure.
func isFatal(err error) bool {
	refusal, _ := errors.AsType[*kerr.Error](err)
	return slices.Contains([]*kerr.Error{
		kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed,
		kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState, kerr.UnsupportedVersion,
		kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp, kerr.UnsupportedCompressionType,
		kerr.InvalidTopicException, kerr.InvalidConfig, kerr.PolicyViolation, kerr.OffsetMetadataTooLarge,
		kerr.FencedInstanceID, kerr.InconsistentGroupProtocol, kerr.InvalidSessionTimeout, kerr.GroupMaxSizeReached, kerr.InvalidTransactionTimeout,
	}, refusal)
}
