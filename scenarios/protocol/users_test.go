package protocol

import (
	"crypto/pbkdf2"
	"crypto/rand"
	hash256 "crypto/sha256"
	hash512 "crypto/sha512"
	"errors"
	"hash"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

type (
	upsertion          = kmsg.AlterUserSCRAMCredentialsRequestUpsertion
	credentialDeletion = kmsg.AlterUserSCRAMCredentialsRequestDeletion
	credentialInfo     = kmsg.DescribeUserSCRAMCredentialsResponseResultCredentialInfo
)

// The mechanisms of SCRAM, as the admin APIs number them.
const (
	sha256 int8 = 1
	sha512 int8 = 2
)

func credential(user string, mechanism int8, password string) upsertion {
	h, salt := map[int8]func() hash.Hash{sha256: hash256.New, sha512: hash512.New}[mechanism], []byte(rand.Text())
	salted, _ := pbkdf2.Key(h, password, salt, 4096, h().Size()) // only the size could be refused
	return upsertion{Name: user, Mechanism: mechanism, Iterations: 4096, Salt: salt, SaltedPassword: salted}
}

func scramOf(user string, mechanism int8, password string) sasl.Mechanism {
	if mechanism == sha256 {
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	}
	return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
}

func (c *client) alterUsers(deletions []credentialDeletion, upsertions ...upsertion) map[string]int16 {
	codes := map[string]int16{}
	for _, r := range call[*kmsg.AlterUserSCRAMCredentialsResponse](c, &kmsg.AlterUserSCRAMCredentialsRequest{Deletions: deletions, Upsertions: upsertions}).Results {
		codes[r.User] = r.ErrorCode
	}
	return codes
}

func (c *client) deleteCredential(user string, mechanism int8) int16 {
	return c.alterUsers([]credentialDeletion{{Name: user, Mechanism: mechanism}})[user]
}

func (c *client) describeUsers(users ...string) []kmsg.DescribeUserSCRAMCredentialsResponseResult {
	req := &kmsg.DescribeUserSCRAMCredentialsRequest{}
	for _, user := range users {
		req.Users = append(req.Users, kmsg.DescribeUserSCRAMCredentialsRequestUser{Name: user})
	}
	return call[*kmsg.DescribeUserSCRAMCredentialsResponse](c, req).Results
}

// enrol returns a login that works.
func (o *operator) enrol(user string, mechanism int8, password string) sasl.Mechanism {
	o.Helper()
	o.expectCode("a credential", o.alterUsers(nil, credential(user, mechanism, password))[user], nil)
	login := scramOf(user, mechanism, password)
	o.eventually("the user can log in", func() bool { return o.refusal(login) == nil })
	return login
}

func (o *operator) refuses(mechanism sasl.Mechanism) bool {
	return errors.Is(o.refusal(mechanism), kerr.SaslAuthenticationFailed)
}

var userBehaviours = map[string]guardedBehaviour{
	"a credential is created, described, replaced and deleted": func(o *operator) {
		user := newName()
		old := o.enrol(user, sha512, "first")
		expect(o.client, "the other mechanism is refused", o.refuses(scramOf(user, sha256, "first")), true)
		other := o.enrol(user, sha256, "other")
		expect(o.client, "credentials", len(o.describeUsers(user)[0].CredentialInfos), 2)
		current := o.enrol(user, sha512, "second")
		expect(o.client, "the old password is refused", o.refuses(old), true)

		o.expectCode("delete", o.deleteCredential(user, sha512), nil)
		o.eventually("it is refused", func() bool { return o.refuses(current) })
		o.must(o.refusal(other))
		expect(o.client, "what is left", o.describeUsers(user)[0].CredentialInfos, []credentialInfo{{Mechanism: sha256, Iterations: 4096}})
		o.expectCode("delete again", o.deleteCredential(user, sha512), kerr.ResourceNotFound)
		o.expectCode("delete the last", o.deleteCredential(user, sha256), nil)
		o.eventually("the user is gone", func() bool { return o.describeUsers(user)[0].ErrorCode == kerr.ResourceNotFound.Code })
	},

	"a bad credential is refused without the rest": func(o *operator) {
		few, many, unknown := credential("few", sha256, "x"), credential("many", sha256, "x"), credential("unknown", sha256, "x")
		few.Iterations, many.Iterations, unknown.Mechanism = 4095, 16385, 3
		got := o.alterUsers(nil, few, many, unknown, credential("", sha256, "x"), credential("good", sha256, "x"))
		unacceptable := kerr.UnacceptableCredential.Code
		expect(o.client, "codes", got, map[string]int16{"few": unacceptable, "many": unacceptable, "": unacceptable, "unknown": kerr.UnsupportedSaslMechanism.Code, "good": 0})
	},

	"a request names a user once": func(o *operator) {
		user := newName()
		o.expectCode("two upsertions", o.alterUsers(nil, credential(user, sha256, "x"), credential(user, sha512, "x"))[user], kerr.DuplicateResource)
		o.enrol(user, sha256, "x")
		o.expectCode("one of each", o.alterUsers([]credentialDeletion{{Name: user, Mechanism: sha256}}, credential(user, sha512, "x"))[user], kerr.DuplicateResource)
		o.expectCode("described twice", o.describeUsers(user, user)[0].ErrorCode, kerr.DuplicateResource)
	},

	"a name may have what SCRAM escapes": func(o *operator) {
		user, topic := "a=b,c"+newName(), o.topic(1)
		o.grant(allow(user, opWrite, aTopic, topic.Name))
		expect(o.client, "it has its rights", o.logIn(o.enrol(user, sha512, "pass,word=")).writes(topic), true)
	},
}
