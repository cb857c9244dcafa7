package topics

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/cmd/odradek/internal/client"
)

// An Admin acts on the topics of one cluster.
type Admin struct{ client.Session }

// A Selection picks topics. Its zero value picks all.
type Selection struct {
	Name            string         // as it was typed, for messages
	Pattern         *regexp.Regexp // or nil
	ID              string         // or empty; it wins over Pattern
	ExcludeInternal bool
	MustExist       bool // picking nothing is an error
}

func (s Selection) picks(topic kadm.TopicDetail) bool {
	switch {
	case s.ExcludeInternal && topic.IsInternal:
		return false
	case s.ID != "":
		return topicID(topic) == s.ID
	}
	return s.Pattern == nil || s.Pattern.MatchString(topic.Topic)
}

func topicID(topic kadm.TopicDetail) string { return base64.RawURLEncoding.EncodeToString(topic.ID[:]) }

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// find returns the selected topics by name.
func (a Admin) find(ctx context.Context, s Selection) ([]kadm.TopicDetail, error) {
	all, err := kadm.NewClient(a.Client).ListTopicsWithInternal(ctx)
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(all.Sorted(), func(topic kadm.TopicDetail) bool { return !s.picks(topic) })
	if len(found) == 0 && s.MustExist {
		// A listing leaves out what the user may not see. Only asking by name tells that apart.
		if s.ID == "" && plainName.MatchString(s.Name) {
			if _, err := kadm.NewClient(a.Client).Metadata(ctx, s.Name); client.Denied(err) {
				return nil, fmt.Errorf("topic %q: %w", s.Name, err)
			}
		}
		return nil, fmt.Errorf("topic %q does not exist", s.Name)
	}
	return found, nil
}

// List prints the name of each selected topic.
func (a Admin) List(ctx context.Context, s Selection) error {
	found, err := a.find(ctx, s)
	for _, topic := range found {
		fmt.Fprintln(a.Out, topic.Topic)
	}
	return err
}
