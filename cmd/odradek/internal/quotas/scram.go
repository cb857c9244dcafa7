package quotas

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// Kafka's range. The least is also the default.
const (
	minIterations = 4096
	maxIterations = 16384
)

var mechanisms = map[string]struct {
	number int8
	hash   func() hash.Hash
}{"SCRAM-SHA-256": {1, sha256.New}, "SCRAM-SHA-512": {2, sha512.New}}

// A credential without a password is one to delete.
type credential struct {
	mechanism  string
	iterations int
	password   string
}

var (
	credentialShape = regexp.MustCompile(`^(?:iterations=(-?[0-9]+),\s*)?password=(.+)$`)
	lateIterations  = regexp.MustCompile(`,\s*iterations=[0-9]+$`)
)

func parseCredential(mechanism string, value *string) (c credential, _ error) {
	if c.mechanism, c.iterations = mechanism, minIterations; value == nil {
		return c, nil
	}
	text := *value
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") { // a file may have them too
		text = text[1 : len(text)-1]
	}
	parts := credentialShape.FindStringSubmatch(text)
	switch {
	case parts == nil:
		return c, errors.New("its value must be [password=...] or [iterations=8192,password=...]")
	case lateIterations.MatchString(parts[2]):
		return c, errors.New("the iterations must come first, or they would be part of the password")
	case parts[1] != "" && parts[1] != "-1":
		if c.iterations, _ = strconv.Atoi(parts[1]); c.iterations < minIterations || c.iterations > maxIterations {
			return c, fmt.Errorf("the iterations must be from %d to %d", minIterations, maxIterations)
		}
	}
	c.password = parts[2]
	return c, nil
}

// alterCredentials sends each in a request of its own, as one may name a user only once (KIP-554).
// Deletions are last, so that a user who changes mechanisms is never without a credential.
func (a Alteration) alterCredentials(ctx context.Context, s client.Session) error {
	var done []string
	for _, deleting := range []bool{false, true} {
		for _, c := range a.credentials {
			if (c.password == "") != deleting {
				continue
			}
			if err := c.send(ctx, s, a.who[0].Name); err != nil && len(done) > 0 {
				return fmt.Errorf("%s has been changed, but not %s: %w", strings.Join(done, ", "), c.mechanism, err)
			} else if err != nil {
				return fmt.Errorf("%s: %w", c.mechanism, err)
			}
			done = append(done, c.mechanism)
		}
	}
	return nil
}

// newSalt spells 130 bits in base 36, as Kafka's tools do and as a broker does for an unknown
// user. Any other form would tell a stranger that the user exists.
func newSalt() []byte {
	n, _ := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 130)) // this reader does not fail
	return n.Append(nil, 36)
}

func (c credential) send(ctx context.Context, s client.Session, user string) error {
	var request kmsg.AlterUserSCRAMCredentialsRequest
	if m := mechanisms[c.mechanism]; c.password == "" {
		request.Deletions = []kmsg.AlterUserSCRAMCredentialsRequestDeletion{{Name: user, Mechanism: m.number}}
	} else {
		salt := newSalt()
		salted, err := pbkdf2.Key(m.hash, c.password, salt, c.iterations, m.hash().Size())
		if err != nil {
			return err
		}
		request.Upsertions = []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{
			{Name: user, Mechanism: m.number, Iterations: int32(c.iterations), Salt: salt, SaltedPassword: salted},
		}
	}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return err
	}
	if len(response.Results) != 1 {
		return errNoOutcome
	}
	return client.Refusal(response.Results[0].ErrorCode, response.Results[0].ErrorMessage)
}

func describeCredentials(ctx context.Context, s client.Session, user Part) error {
	var request kmsg.DescribeUserSCRAMCredentialsRequest
	if !user.Every {
		request.Users = []kmsg.DescribeUserSCRAMCredentialsRequestUser{{Name: user.Name}}
	}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return err
	}
	err = client.Refusal(response.ErrorCode, response.ErrorMessage)
	slices.SortFunc(response.Results, func(a, b kmsg.DescribeUserSCRAMCredentialsResponseResult) int { return cmp.Compare(a.User, b.User) })
	for _, result := range response.Results {
		if result.ErrorCode != kerr.ResourceNotFound.Code { // a user may have only quotas
			err = cmp.Or(err, client.Refusal(result.ErrorCode, result.ErrorMessage))
		}
		var stored []string
		for _, c := range result.CredentialInfos {
			stored = append(stored, fmt.Sprintf("%v=iterations=%d", kadm.ScramMechanism(c.Mechanism), c.Iterations))
		}
		if slices.Sort(stored); len(stored) > 0 {
			fmt.Fprintf(s.Out, "SCRAM credential configs for %s are %s\n", Part{Kind: User, Name: result.User}, strings.Join(stored, ", "))
		}
	}
	return err
}
