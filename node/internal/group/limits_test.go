package group

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

func TestAPatternMatchesWholeNames(t *testing.T) {
	for text, want := range map[string]bool{
		`a\.b`: true, `a|a.b`: true, `\Qa.b`: true, `(?i)A\S+`: true, `\pL.\x{62}`: true, `a`: false, `a|b`: false, `\Qa.`: false,
		strings.Repeat(`\S`, maxPatternBytes/2): false,
	} {
		if r, err := compilePattern(text); err != nil || r.MatchString("a.b") != want {
			t.Errorf("%.20s: the error is %v, and a match should be %v", text, err, want)
		}
	}
}

func TestABadOrCostlyPatternIsRefused(t *testing.T) {
	for _, text := range []string{
		`a)|(b`, strings.Repeat("a", maxPatternBytes+1), strings.Repeat(`.{1000}`, 21),
		strings.Repeat(`\pL`, 9), strings.Repeat(`(?i)[B-\x{1E942}]`, 9), strings.Repeat("(?i)[B-\U0001E942]", 9),
	} {
		if _, err := compilePattern(text); err == nil || err.Code != kafka.InvalidRegularExpression {
			t.Errorf("%.20s: got %v", text, err)
		}
	}
}

func TestClassicMembersOfAConsumerGroupFitOneRecord(t *testing.T) {
	s := newTable(t)
	s.actors["a"], s.actors["b"] = &actor{}, &actor{}
	s.coordinator.Serve(s.image, &Call{Group: "g", Request: s.request(t, "a", "beat", nil)})
	for _, want := range []kafka.Code{kafka.None, kafka.GroupMaxSizeReached} {
		req := s.request(t, "b", "join", nil).(*kmsg.JoinGroupRequest)
		req.Protocols = append(req.Protocols, kmsg.JoinGroupRequestProtocol{Name: "large", Metadata: make([]byte, maxGroupBytes/2)})
		call := &Call{Group: "g", Request: req}
		s.coordinator.Serve(s.image, call)
		if got := kafka.Code(call.Response.(*kmsg.JoinGroupResponse).ErrorCode); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
