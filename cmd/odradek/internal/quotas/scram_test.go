package quotas

import (
	"regexp"
	"testing"
)

func TestASaltLooksLikeThatOfAnUnknownUser(t *testing.T) {
	if salt := newSalt(); !regexp.MustCompile(`^[0-9a-z]{16,26}$`).Match(salt) || string(salt) == string(newSalt()) {
		t.Errorf("the salt is %q", salt)
	}
}
