package protocol

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

func plainOf(user, password string) sasl.Mechanism {
	return plain.Auth{User: user, Pass: password}.AsMechanism()
}

var alice = plainOf("alice", alicePassword)

func (c *client) expectServed(why string) {
	c.Helper()
	expect(c, why+": brokers", len(call[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{}}).Brokers), 1)
}

// expectUnserved asks for something, and wants the connection closed without an answer.
func (c *client) expectUnserved(why string) {
	c.Helper()
	_ = c.conn.Send(metadata(12)) // it may be closed already
	c.expectClosed(why)
}

func (c *client) handshake(mechanism string) *kmsg.SASLHandshakeResponse {
	c.Helper()
	return call[*kmsg.SASLHandshakeResponse](c, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism})
}

func (o *operator) expectLogged(lines ...string) {
	o.Helper()
	for _, line := range lines {
		o.must(rig.Await(func() error {
			if !strings.Contains(o.node.Log(), line) {
				return errors.New("the log lacks " + line)
			}
			return nil
		}))
	}
}

var loginBehaviours = map[string]guardedBehaviour{
	"each mechanism names its user, after either handshake": func(o *operator) {
		topic := o.topic(1)
		o.grant(allow("alice", opWrite, aTopic, topic.Name))
		for _, login := range []sasl.Mechanism{alice, o.enrol("alice", sha256, "a"), o.enrol("alice", sha512, "b"), bearer(certs.Unsigned(o, certs.Claims("alice")))} {
			expect(o.client, login.Name(), o.logIn(login).writes(topic), true)
			c := o.stranger()
			c.expectCode("ApiVersions comes first", call[*kmsg.ApiVersionsResponse](c, apiVersions(3)).ErrorCode, nil)
			c.must(c.conn.LogInBare(login))
			expect(c, login.Name()+" after version 0", c.writes(topic), true)
		}
	},

	"a wrong password ends the connection, and an unknown user looks the same": func(o *operator) {
		user := newName()
		o.enrol(user, sha512, "right")
		for _, logins := range [][2]sasl.Mechanism{{plainOf("alice", "wrong"), plainOf("nobody", "wrong")}, {scramOf(user, sha512, "wrong"), scramOf("nobody", sha512, "wrong")}} {
			c := o.stranger()
			_, err := c.conn.LogIn(logins[0])
			if !errors.Is(err, kerr.SaslAuthenticationFailed) {
				o.Fatalf("%s: %v", logins[0].Name(), err)
			}
			c.expectUnserved("after a refusal")
			expect(c, "an unknown user", o.refusal(logins[1]).Error(), err.Error())
			expect(c, "version 0 is refused", o.stranger().conn.LogInBare(logins[0]) != nil, true)
		}
		expect(o.client, "acting as another is refused", o.refuses(plain.Auth{Zid: "bob", User: "alice", Pass: alicePassword}.AsMechanism()), true)
	},

	"where the two brokers differ in a login": func(o *operator) {
		first := func(mechanism, message string) int16 {
			c := o.stranger()
			c.handshake(mechanism)
			return call[*kmsg.SASLAuthenticateResponse](c, &kmsg.SASLAuthenticateRequest{Version: 2, SASLAuthBytes: []byte(message)}).ErrorCode
		}
		expect(o.client, "an unknown user is refused at once", first("SCRAM-SHA-256", "n,,n=nobody,r=nonce") != 0, o.kafka)
		expect(o.client, "a bad token is refused at once", first("OAUTHBEARER", "n,,\x01auth=Bearer a.b.\x01\x01") != 0, !o.kafka)
		expect(o.client, "an endless session cannot be renewed", o.logIn(alice).handshake("PLAIN").ErrorCode == kerr.IllegalSaslState.Code, o.kafka)

		user := newName()
		login := o.enrol(user, sha256, "x")
		c := o.logIn(login)
		o.expectCode("delete", o.deleteCredential(user, sha256), nil)
		o.eventually("it is refused", func() bool { return o.refuses(login) })
		_, err := rawclient.Call[*kmsg.MetadataResponse](c.conn, metadata(12))
		expect(c, "a session outlasts its credential", err == nil, o.kafka)
	},

	"a mechanism that is not enabled is refused with those that are": func(o *operator) {
		c := o.stranger()
		resp := c.handshake("GSSAPI")
		c.expectCode("GSSAPI", resp.ErrorCode, kerr.UnsupportedSaslMechanism)
		expect(c, "mechanisms", slices.Sorted(slices.Values(resp.SupportedMechanisms)), []string{"OAUTHBEARER", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"})
		c.expectClosed("after the refusal")
	},

	"a stranger gets only the handshake, in small frames": func(o *operator) {
		o.stranger().expectUnserved("before a handshake")
		c := o.stranger()
		c.handshake("PLAIN")
		c.must(c.conn.Send(deleteTopics(5, o.topic(1).Name)))
		if resp, err := c.conn.Receive(deleteTopics(5)); err == nil { // Kafka says why
			c.expectCode("after a handshake", resp.(*kmsg.DeleteTopicsResponse).Topics[0].ErrorCode, kerr.IllegalSaslState)
		}
		c.expectClosed("after a handshake")
		c = o.stranger()
		_, err := c.conn.Write(append(binary.BigEndian.AppendUint32(nil, 512<<10+1), 0, byte(kmsg.SASLAuthenticate), 0, 0))
		c.must(err)
		c.expectClosed("a large frame")
	},

	"a client logs in again as itself, and as nobody else": func(o *operator) {
		c := o.as("alice")
		lifetime, err := c.conn.LogIn(bearer(certs.Unsigned(o, certs.Claims("alice"))))
		c.must(err)
		expect(c, "the session is about as long as its token", lifetime.Round(time.Hour), time.Hour)
		c.expectServed("after the second login")
		c = o.as("alice") // Kafka takes one a second from a connection
		if _, err := c.conn.LogIn(bearer(certs.Unsigned(o, certs.Claims("bob")))); !errors.Is(err, kerr.SaslAuthenticationFailed) {
			c.Errorf("as another user: %v", err)
		}
		c.expectUnserved("as another user")
	},
}

func TestASessionEndsUnlessItsClientLogsInAgain(t *testing.T) {
	const session = 2 * time.Second
	t.Parallel()
	o := startGuarded(t, false, saslPrefix+"plain.connections.max.reauth.ms=2000")
	idle, renewing, unbounded := o.logIn(alice), o.logIn(alice), o.logIn(o.enrol("carol", sha256, "x"))
	time.Sleep(session)
	// Even an expired session may log in again, and a request may follow before the answer.
	renewing.handshake("PLAIN")
	again, next := &kmsg.SASLAuthenticateRequest{Version: 2, SASLAuthBytes: []byte("\x00alice\x00" + alicePassword)}, metadata(12)
	o.must(renewing.conn.Send(again, next))
	expect(o.client, "the new session", receive[*kmsg.SASLAuthenticateResponse](renewing, again).SessionLifetimeMillis, session.Milliseconds())
	expect(o.client, "brokers", len(receive[*kmsg.MetadataResponse](renewing, next).Brokers), 1)
	idle.expectUnserved("an expired session")
	unbounded.expectServed("another mechanism")
	o.expectLogged(`the session of \"alice\" has expired`)
}

func TestAStrangerIsNotWaitedForLong(t *testing.T) {
	if !rig.Long {
		t.Skip("it takes the ten seconds that a client has")
	}
	t.Parallel()
	o := startGuarded(t, false)
	known, silent, halfway := o.logIn(alice), o.stranger(), o.stranger()
	halfway.handshake("PLAIN")
	silent.expectClosed("silent")
	halfway.expectClosed("after a handshake")
	known.expectServed("one that has logged in")
}

func TestAFailedLoginWaitsForItsAnswer(t *testing.T) {
	t.Parallel()
	o := startGuarded(t, false, "connection.failed.authentication.delay.ms=500")
	began := time.Now()
	if refused := o.refuses(plainOf("alice", "wrong")); !refused || time.Since(began) < 500*time.Millisecond {
		t.Errorf("refused: %t, after %v", refused, time.Since(began))
	}
	o.expectLogged(`msg="a login has failed"`, `error="the password is wrong" user=alice`)
}

func TestAnUnknownUserGetsAChallengeLikeAnyOther(t *testing.T) {
	o := startGuarded(t, false)
	saltAndIterations := func(user string) string {
		c := o.stranger()
		c.handshake("SCRAM-SHA-512")
		resp := call[*kmsg.SASLAuthenticateResponse](c, &kmsg.SASLAuthenticateRequest{Version: 2, SASLAuthBytes: []byte("n,,n=" + user + ",r=nonce")})
		c.expectCode(user, resp.ErrorCode, nil)
		_, rest, _ := strings.Cut(string(resp.SASLAuthBytes), ",")
		return rest
	}
	first := saltAndIterations("nobody")
	o.must(o.node.Stop())
	o.must(o.node.Start())
	if again := saltAndIterations("nobody"); again != first || saltAndIterations("another") == first || !strings.HasSuffix(first, ",i=4096") {
		t.Errorf("the challenge is %q, and then %q", first, again)
	}
}

func TestADeletedCredentialEndsItsConnectionsAndANewPasswordDoesNot(t *testing.T) {
	o := startGuarded(t, false, saslPrefix+"plain.sasl.jaas.config="+rig.JAAS(rig.PlainModule))
	login := o.enrol("carol", sha512, "first")
	byScram, byPlain, idle, other := o.logIn(login), o.logIn(plainOf("carol", "first")), o.logIn(login), o.logIn(o.enrol("dave", sha512, "x"))
	o.enrol("carol", sha512, "second")
	byScram.expectServed("after a new password")
	o.expectCode("delete", o.deleteCredential("carol", sha512), nil)
	byScram.expectUnserved("SCRAM")
	byPlain.expectUnserved("PLAIN")
	o.enrol("carol", sha512, "first")
	idle.expectUnserved("a user of the same name")
	other.expectServed("another user")
}

func TestALongPollGetsNoRecordsOnceItsRightOrItsCredentialIsGone(t *testing.T) {
	o := startGuarded(t, false)
	for name, withdraw := range map[string]func(user string){
		"the ACL":        func(user string) { o.revoke(ofUser(user)) },
		"the credential": func(user string) { o.expectCode("delete", o.deleteCredential(user, sha256), nil) },
	} {
		user, topic := newName(), o.topic(1)
		o.grant(allow(user, opRead, aTopic, topic.Name))
		c, poll := o.logIn(o.enrol(user, sha256, "x")), topic.Fetch(12, 0)
		poll.MaxWaitMillis = forever
		c.must(c.conn.Send(poll))
		withdraw(user)
		o.append(topic, 0, batch("a"))
		if resp, err := c.conn.Receive(poll); err == nil {
			row := rows(resp.(*kmsg.FetchResponse))[0]
			c.expectCode(name, row.ErrorCode, kerr.TopicAuthorizationFailed)
			expect(c, "records without "+name, row.RecordBatches, nil)
		}
	}
}

func TestOnlyNodesMayCallThePrivateAPIs(t *testing.T) {
	const nudge, last = 10003, 10008
	o := startGuarded(t, false)
	send := func(c *client, key uint16) {
		_, err := c.conn.Write(append(binary.BigEndian.AppendUint16([]byte{0, 0, 0, 10}, key), 0, 0, 0, 0, 0, 0, 0, 0))
		c.must(err)
	}
	for _, op := range allBut(opClusterAction) {
		o.grant(allow("almost", op, kmsg.ACLResourceTypeCluster, clusterName))
	}
	for key := uint16(nudge); key <= last; key++ {
		c := o.as("almost")
		send(c, key)
		c.expectUnserved("a private API")
	}
	o.expectLogged(`principal=User:almost operation=CLUSTER_ACTION`)
	expect(o.client, "refusals", strings.Count(o.node.Log(), "only nodes may call this"), last-nudge+1)

	o.grant(allow("node", opClusterAction, kmsg.ACLResourceTypeCluster, clusterName))
	c := o.as("node")
	send(c, nudge)
	c.expectServed("with ClusterAction")
}
