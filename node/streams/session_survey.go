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
	// surveyInterval is how soon an instance sees that a topic has grown, or is another.
	surveyInterval = 30 * time.Second
	// A topic is missing once it has been so for this long, and in this many answers: a broker may lag.
	missingTime    = 15 * time.Second
	missingAnswers = 6
)

// A survey finds the application's topics, creates those of its own, and then watches them.
type survey struct {
	dueAt        env.Time
	calls        int // that are open
	missingSince env.Time
	misses       int
	complaint    string // the last that was logged
}

func (v *survey) complain(s *session, err error) {
	if text := err.Error(); text != v.complaint {
		v.complaint = text
		s.log.Warn("trying again", "cause", text)
	}
}

func (s *session) topicNames() []string {
	t, application := s.topology, s.config.ApplicationID
	names := slices.Clone(t.outputs(&s.config))
	for _, source := range t.sources {
		names = append(names, source.topic(application))
	}
	for _, store := range t.stores {
		names = append(names, store.topic(application))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *session) surveyTopics() {
	if s.survey.calls > 0 || !s.due(s.survey.dueAt) {
		return
	}
	s.survey.calls++
	s.client.DescribeTopics(s.topicNames(), false, func(topics []client.Topic, err error) {
		if s.answered("finding the topics", err) {
			s.surveyed(topics)
		}
	})
}

// answered ends a call of the survey, and reports whether to go on with its answer.
func (s *session) answered(doing string, err error) bool {
	s.survey.calls--
	switch s.survey.dueAt, s.stirred = s.clock.Now().Add(retryPause), true; {
	case isFatal(err):
		s.fail(doing, err)
	case err != nil && !errors.Is(err, kerr.TopicAlreadyExists):
		s.survey.complain(s, fmt.Errorf("%s: %w", doing, err))
	}
	return err == nil && !s.ended
}

func (s *session) surveyed(topics []client.Topic) {
	l := &layout{application: s.config.ApplicationID, topics: map[string]client.Topic{}}
	var missing []string
	for _, topic := range topics {
		if l.topics[topic.Name] = topic; topic.Partitions == 0 {
			missing = append(missing, topic.Name)
		}
	}
	if s.layout != nil {
		s.compare(topics, missing)
		return
	}
	isMissing := func(name string) bool { return slices.Contains(missing, name) }
	if inputs, outputs := s.topology.inputs(), s.topology.outputs(&s.config); slices.ContainsFunc(slices.Concat(inputs, outputs), isMissing) {
		s.askFor(slices.DeleteFunc(slices.Clone(outputs), func(name string) bool { return !isMissing(name) }))
		s.miss(slices.DeleteFunc(slices.Concat(inputs, outputs), func(name string) bool { return !isMissing(name) }))
		return
	}
	var err error
	if l.sizes, err = s.topology.sizeParts(func(name string) int32 { return l.topics[name].Partitions }); err != nil {
		s.end(ending{err, true})
		return
	}
	for _, want := range s.topology.internalTopics(l.application, l.sizes) {
		if have := l.topics[want.name].Partitions; have == 0 {
			s.create(want)
		} else if have != want.partitions {
			s.end(ending{fmt.Errorf("%s has %d partitions, and the topics that it follows now need %d. Their keys have moved, so start the application anew under another id",
				want.name, have, want.partitions), true})
		}
	}
	if len(missing) == 0 && !s.ended {
		s.survey = survey{dueAt: s.clock.Now().Add(surveyInterval)}
		s.join(l)
	}
}

// askFor has a broker that creates topics on demand do so.
func (s *session) askFor(names []string) {
	if len(names) > 0 {
		s.survey.calls++
		s.client.DescribeTopics(names, true, func(_ []client.Topic, err error) { s.answered("asking for the output topics", err) })
	}
}

func (s *session) create(topic internalTopic) {
	s.survey.calls++
	s.client.CreatePlacedTopic(topic.name, topic.partitions, client.Placement{Factor: s.config.ReplicationFactor}, topic.settings, func(_ client.Topic, err error) {
		s.answered("creating "+topic.name, err)
	})
}

// A MissingTopicsError is why an instance has stopped before it began: topics that it reads or writes do not exist.
type MissingTopicsError struct{ Topics []string }

func (e *MissingTopicsError) Error() string {
	return fmt.Sprintf("the topics %q do not exist", e.Topics)
}

// miss is fatal only before a session has joined, as the next one would create what is its own.
func (s *session) miss(names []string) {
	v, now, err := &s.survey, s.clock.Now(), &MissingTopicsError{names}
	if v.misses++; v.misses == 1 {
		v.missingSince = now
	}
	if v.misses >= missingAnswers && now.Sub(v.missingSince) >= missingTime {
		s.end(ending{err, s.layout == nil})
	} else if v.misses > 2 {
		v.complain(s, err)
	}
}

// compare starts over if a topic has changed. One that seems to have shrunk is an old answer.
func (s *session) compare(topics []client.Topic, missing []string) {
	if len(missing) > 0 {
		s.miss(missing)
		return
	}
	s.survey = survey{dueAt: s.clock.Now().Add(surveyInterval)}
	for _, topic := range topics {
		switch known := s.layout.topics[topic.Name]; {
		case topic.ID != known.ID:
			s.end(ending{cause: fmt.Errorf("%s was deleted and created again", topic.Name)})
		case topic.Partitions > known.Partitions:
			s.retire(ending{cause: fmt.Errorf("%s has grown to %d partitions", topic.Name, topic.Partitions)})
		}
	}
	s.tidy()
}
