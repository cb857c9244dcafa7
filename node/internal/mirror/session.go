package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/env"
)

// A session is a flow from its claim to its first failed transaction. Closing its clients drops all that it was waiting for.
type session struct {
	*flow
	source, target *cluster
	// reader fetches the source's records, and nothing else, so that it can be held back.
	reader     *cluster
	transactor *client.Transactor
	broken     error

	claimed bool
	home    client.Partition // of the state topic
	state   state
	unsaved state         // for the next round; a nil value deletes
	onSaved []func(error) // likewise
	returns map[identity]*foreignState

	topics   map[identity]*topic // by the copy's, and for good: two lanes of one partition would each copy it
	ready    []*lane             // that have something for a round, the longest waiting first
	resting  []*lane             // that are to be started again
	buffered int                 // bytes that have been read, and are not safe on the target
	round    *round
	roundAt  env.Time

	surveying
	syncing
	lastEnds map[place]int64 // of the source, when a finish has last looked
	overrun  error           // what a source has gained after its finish
}

func newSession(f *flow) *session {
	s := &session{
		flow: f, home: client.Partition{Topic: f.stateTopic()}, state: state{}, unsaved: state{},
		returns: map[identity]*foreignState{}, topics: map[identity]*topic{},
	}
	s.source, s.reader, s.target = newCluster(f.env, f.source, s.refused), newCluster(f.env, f.source, s.refused), newCluster(f.env, f.target, s.refused)
	s.transactor = s.target.use().NewTransactor(client.TransactorOptions{ID: f.stateTopic(), Timeout: f.transactionTimeout})
	// A copy that cannot reach its source would only put an end to one that can.
	inOrder(s.claimEnded, s.source.list, s.target.list, s.prepareHome, s.claim)
	return s
}

func (s *session) fail(err error) { s.broken = cmp.Or(s.broken, err) }

// refused hears that a cluster has turned away a client, which would only try again.
func (s *session) refused(err error) {
	if s.claimed || s.owns {
		s.warn("a request", err)
	} else {
		s.claimEnded(err)
	}
}

func (s *session) prepareHome(done func(error)) {
	if s.admitted = true; s.target.topics[s.home.Topic] != nil {
		s.target.settings(s.home.Topic, with(done, func(found settings) {
			if policy := found["cleanup.policy"].value; policy != "compact" {
				done(refusef("the topic %s at %s has cleanup.policy=%s, and would lose the mirror's place; set it to compact", s.home.Topic, s.target.alias, policy))
			} else {
				done(nil)
			}
		}))
		return
	}
	own := map[string]string{"cleanup.policy": "compact", "segment.bytes": "8388608", "unclean.leader.election.enable": "false"}
	placement := client.Placement{Factor: cmp.Or(s.stateFactor, int16(min(len(s.target.brokers), 3)))}
	s.target.use().CreatePlacedTopic(s.home.Topic, 1, placement, own, func(_ client.Topic, err error) {
		if errors.Is(err, kerr.TopicAlreadyExists) {
			err = nil
		}
		done(s.target.blame("creating "+s.home.Topic, err))
	})
}

// claim fences all earlier sessions, and reads what they have committed. It reads up to
// a record of its own, since a deposed leader would name an earlier end of the log.
func (s *session) claim(done func(error)) {
	failed := func(err error) { done(s.target.blame("claiming "+s.home.Topic, err)) }
	s.transactor.Begin(with(failed, func(x *client.Transaction) {
		var end int64
		barrier := []client.Record{{Key: []byte(barrierKey), Value: encode(s.instance), TimestampMs: s.env.Clock.WallMs()}}
		if err := x.Produce(s.home, barrier, func(ack client.Ack) { end = ack.Offset + 1 }); err != nil {
			failed(err)
			return
		}
		x.Commit(unlessFailed(failed, func() { s.target.scan(s.home, 0, end, s.state.take, done) }))
	}))
}

// claimEnded gives way to a successor. A fence alone does not show that there is one, as a transaction's timeout fences too.
func (s *session) claimEnded(err error) {
	last, _ := get[owner](s.state, ownerKey)
	switch {
	case lasts(err), !s.admitted && isRejection(err):
		s.end(explain(err, "Create, Read, Write and DescribeConfigs on the topic "+s.home.Topic+", and Write on the transactional id of that name"))
	case err != nil:
		s.fail(err)
	case s.owns && last.Instance != s.instance:
		s.log.Warn("ends, as another copy of the mirror has taken over")
		s.end(ErrFenced)
	default:
		if !s.owns {
			s.log.Info("mirroring", "state", s.home.Topic)
		}
		s.claimed, s.beatAt = true, 0
	}
}

// save has the next round store a value.
func save[T any](s *session, key string, data T) { s.unsaved[key] = encode(data) }

// awaitSaving is a step that ends once all that has been saved is committed.
func (s *session) awaitSaving(done func(error)) { s.onSaved = append(s.onSaved, done) }

// storedKeys lists those that begin alike.
func (s *session) storedKeys(stem string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.state)), func(key string) bool { return !strings.HasPrefix(key, stem) })
}

func (s *session) step(event *env.Event) {
	for _, c := range [...]*cluster{s.source, s.reader, s.target} {
		c.client.Step(event)
	}
}

// full says that no more is to be fetched. A client sends only when it is flushed.
func (s *session) full() bool { return s.buffered >= s.bufferBytes }

func (s *session) flush() {
	if now := s.now(); s.claimed && !s.stopping {
		s.wakeLanes(now)
		if now >= s.surveyAt {
			s.survey()
		}
		if now >= s.nextGroupPass() {
			s.passOverGroups()
		}
		if now >= s.nextRound() {
			s.beginRound()
		}
	}
	s.target.flush()
	if s.source.flush(); !s.full() {
		s.reader.flush()
	}
}

func (s *session) deadline() env.Time {
	deadline := min(s.source.deadline(), s.target.deadline())
	if !s.full() {
		deadline = min(deadline, s.reader.deadline())
	}
	if s.claimed && !s.stopping {
		deadline = min(deadline, s.nextWaking(), s.surveyAt, s.nextGroupPass(), s.nextRound())
	}
	return deadline
}

func (s *session) close() {
	for _, c := range [...]*cluster{s.source, s.reader, s.target} {
		c.client.Close()
	}
}

func (s *session) logProgress() {
	var partitions, lag int64
	for _, t := range s.tended {
		for _, l := range t.lanes {
			partitions, lag = partitions+1, lag+max(l.end-l.copied, 0)
		}
	}
	s.log.Info("progress", "partitions", partitions, "records", s.copied, "lag", lag, "troubles", len(s.troubles))
}

// explain adds the right that a denial most likely stands for.
func explain(err error, rights string) error {
	if isDenial(err) {
		return fmt.Errorf("%w The mirror needs %s", err, rights)
	}
	return err
}
