package protocol

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// A warder is an operator whose broker has the listeners SSL and SASL_SSL.
type warder struct {
	*operator
	authority, own *certs.Holder
}

func startWithTLS(t *testing.T, properties ...string) *warder {
	t.Parallel()
	authority := certs.NewAuthority(t)
	own := authority.Issue(t, "broker")
	node := rig.StartGuarded(t, false, []string{"SSL", "SASL_SSL"}, slices.Concat(authority.Properties(own), []string{
		rig.Authorizer, "sasl.enabled.mechanisms=PLAIN", "listener.name.sasl_ssl.plain.sasl.jaas.config=" + rig.JAAS(rig.PlainModule, "user_alice", alicePassword),
	}, properties)...)
	return &warder{&operator{connect(t, node.Address, false), node}, authority, own}
}

func (w *warder) dial(listener string, config *tls.Config) *client {
	tcp, err := net.Dial("tcp", w.node.Addresses[listener])
	w.must(err)
	w.Cleanup(func() { _ = tcp.Close() })
	return &client{T: w.T, conn: rawclient.Over(tls.Client(tcp, config))}
}

// enter returns a connection that has been answered, as in TLS 1.3 a refusal comes after the handshake.
func (w *warder) enter(listener string, config *tls.Config) (*client, error) {
	c := w.dial(listener, config)
	_, err := rawclient.Call[*kmsg.ApiVersionsResponse](c.conn, apiVersions(3))
	return c, err
}

func (w *warder) showing(listener string, own *certs.Holder) *client {
	w.Helper()
	c, err := w.enter(listener, w.authority.Client(own))
	w.must(err)
	return c
}

func (w *warder) expectTurnedAway(listener string, config *tls.Config, told, logged string) {
	w.Helper()
	if _, err := w.enter(listener, config); err == nil || !strings.Contains(err.Error(), told) {
		w.Errorf("got %v, want an error with %q", err, told)
	}
	w.expectLogged(logged)
}

// awaitServing waits until new connections see the certificate of a name.
func (w *warder) awaitServing(name string) {
	w.Helper()
	w.must(rig.Await(func() error {
		c, err := w.enter("SSL", w.authority.Client(nil))
		if err != nil {
			return err
		}
		if got := c.conn.Conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Subject.CommonName; got != name {
			err = fmt.Errorf("the certificate is that of %s", got)
		}
		return errors.Join(err, c.conn.Close())
	}))
}

func TestRecordsOfAnySizeCrossTLS(t *testing.T) {
	w := startWithTLS(t)
	c, topic := w.showing("SSL", nil), w.topic(1)
	var want []byte
	for i, size := range []int{1, 16 << 10, 900_000, 900_000, 40_000} {
		b := batch(strings.Repeat(string(rune('a'+i)), size))
		c.append(topic, 0, b)
		b.FirstOffset, b.PartitionLeaderEpoch = int64(i), 0
		want = append(want, b.Bytes()...)
	}
	req := topic.Fetch(12, 0)
	req.Topics[0].Partitions[0].PartitionMaxBytes = 10 << 20
	expect(c, "what is read is what was written", slices.Equal(c.fetch(req)[0].RecordBatches, want), true)
}

func TestACertificateNamesItsClientByTheRules(t *testing.T) {
	w := startWithTLS(t, "ssl.client.auth=requested", "ssl.principal.mapping.rules=RULE:^CN=svc-(.*),O=Tests$/$1/L, RULE:^CN=x(.*),O=(.*)$/$1@$2/U, DEFAULT")
	for name, user := range map[string]string{"svc-Orders": "orders", "xy": "Y@TESTS", "plain, simple": `CN=plain\, simple,O=Tests`} {
		c, topic := w.showing("SSL", w.authority.Issue(t, name)), w.topic(1)
		expect(c, name+" without an ACL", c.writes(topic), false)
		w.grant(allow(user, opWrite, aTopic, topic.Name))
		expect(c, name+" as "+user, c.writes(topic), true)
	}
	expect(w.client, "one without a certificate is ANONYMOUS", w.showing("SSL", nil).writes(w.topic(1)), true)
}

func TestAClientThatIsTurnedAwayByTLSIsToldWhyAndSoIsTheLog(t *testing.T) {
	w := startWithTLS(t, "ssl.client.auth=required", "ssl.principal.mapping.rules=RULE:^CN=svc-(.*),O=Tests$/$1/", "listener.name.ssl.ssl.enabled.protocols=TLSv1.3")
	good, stranger := w.authority.Issue(t, "svc-a"), certs.NewAuthority(t)
	w.showing("SSL", good).expectServed("a good certificate")
	w.expectTurnedAway("SSL", w.authority.Client(nil), "certificate required", "didn't provide a certificate")
	w.expectTurnedAway("SSL", w.authority.Client(w.authority.Issue(t, "svc-a", certs.Expired)), "expired certificate", "certificate has expired")
	w.expectTurnedAway("SSL", w.authority.Client(stranger.Issue(t, "svc-a")), "unknown certificate authority", "signed by unknown authority")
	w.expectTurnedAway("SSL", stranger.Client(good), "unknown authority", "remote error: tls: bad certificate")
	w.expectTurnedAway("SSL", w.authority.Client(w.authority.Issue(t, "other")), "", `none of ssl.principal.mapping.rules applies to \"CN=other,O=Tests\"`)
	old := w.authority.Client(good)
	old.MaxVersion = tls.VersionTLS12
	w.expectTurnedAway("SSL", old, "protocol version", "unsupported versions")
	w.expectTurnedAway("PLAINTEXT", old, "", "the client speaks TLS, but the listener PLAINTEXT is plaintext")

	c, alert := connect(t, w.node.Addresses["SSL"], false), make([]byte, 3)
	c.must(c.conn.Send(apiVersions(3)))
	_, err := c.conn.Read(alert)
	c.must(err)
	expect(c, "the alert that clients know", alert, []byte{0x15, 3, 3})
	w.expectLogged("the peer speaks plain text, and this end TLS")
}

func TestASubjectThatNoRuleTakesIsNotLetInByANewerApiVersions(t *testing.T) {
	w := startWithTLS(t, "ssl.client.auth=required", "ssl.principal.mapping.rules=RULE:^CN=svc-(.*),O=Tests$/$1/")
	c := w.dial("SSL", w.authority.Client(w.authority.Issue(t, "other")))
	c.must(c.conn.Send(apiVersions(99)))
	_, err := c.conn.NextFrame()
	c.must(err)
	c.expectUnserved("after the list of versions")
}

func TestARequiredCertificateWithoutASubjectIsNotAnonymous(t *testing.T) {
	w := startWithTLS(t, "ssl.client.auth=required") // where ANONYMOUS is a super user
	nameless := w.authority.Issue(t, "", func(c *x509.Certificate) { c.Subject = pkix.Name{} })
	expect(w.client, "it writes without an ACL", w.showing("SSL", nameless).writes(w.topic(1)), false)
}

func TestSASLOverTLSWantsACertificateOnlyIfItsListenerSaysSo(t *testing.T) {
	for property, wanted := range map[string]bool{"ssl.client.auth=required": false, "listener.name.sasl_ssl.ssl.client.auth=required": true} {
		t.Run(property, func(t *testing.T) {
			w := startWithTLS(t, property)
			_, err := w.enter("SASL_SSL", w.authority.Client(nil))
			expect(w.client, "refused without one", err != nil, wanted)

			own, topic := w.authority.Issue(t, "bob"), w.topic(1)
			w.showing("SASL_SSL", own).expectUnserved("a certificate is no login")
			w.grant(allow("alice", opWrite, aTopic, topic.Name))
			c := w.showing("SASL_SSL", own)
			_, err = c.conn.LogIn(alice)
			c.must(err)
			expect(c, "the login names the user", c.writes(topic), true)
		})
	}
}

func TestACertificateIsRenewedWithoutARestart(t *testing.T) {
	const location = "listener.name.ssl.ssl.keystore.location"
	w := startWithTLS(t)
	open := w.showing("SSL", nil)
	w.must(os.Rename(w.authority.Issue(t, "by its file").Both, w.own.Both))
	w.awaitServing("by its file")

	w.expectCode("an expired one", w.alter(ofBroker, "1", set(location, w.authority.Issue(t, "expired", certs.Expired).Both)), kerr.InvalidRequest)
	w.expectCode("a missing file", w.alter(ofBroker, "1", set(location, w.own.Both+".missing")), kerr.InvalidRequest)
	w.expectCode("for all brokers", w.alter(ofBroker, "", set(location, w.own.Both)), kerr.InvalidRequest)
	next := w.authority.Issue(t, "by a setting").Both
	w.expectCode("a good one", w.alter(ofBroker, "1", set(location, next)), nil)
	w.awaitServing("by a setting")
	w.expectSetting(ofBroker, "1", location, next, kmsg.ConfigSourceDynamicBrokerConfig)
	open.expectServed("a connection from before")

	w.must(w.node.Stop())
	w.must(w.node.Start())
	w.awaitServing("by a setting")
	w.client = w.another()
	w.expectCode("unset", w.alter(ofBroker, "1", unset(location)), nil)
	w.awaitServing("by its file")
}

func TestTheListenerBetweenBrokersKeepsStoresThatTrustEachOther(t *testing.T) {
	const keys, trust = "listener.name.ssl.ssl.keystore.location", "listener.name.ssl.ssl.truststore.location"
	w, next := startWithTLS(t, "inter.broker.listener.name=SSL"), certs.NewAuthority(t)
	foreign := set(keys, next.Issue(t, "broker").Both)
	w.expectCode("a key of another authority", w.alter(ofBroker, "1", foreign), kerr.InvalidRequest)
	w.expectCode("only another authority", w.alter(ofBroker, "1", set(trust, next.CertificateFile)), kerr.InvalidRequest)
	w.expectCode("a key of the same", w.alter(ofBroker, "1", set(keys, w.authority.Issue(t, "broker").Both)), nil)
	w.expectCode("both", w.alter(ofBroker, "1", foreign, set(trust, next.CertificateFile)), nil)
}

func TestAnAuthorityIsWithdrawnWithoutARestart(t *testing.T) {
	w, next := startWithTLS(t, "ssl.client.auth=required"), certs.NewAuthority(t)
	text, err := os.ReadFile(next.CertificateFile)
	w.must(err)
	w.expectCode("set", w.alter(ofBroker, "1", set("listener.name.ssl.ssl.truststore.certificates", string(text))), nil)
	w.showing("SSL", next.Issue(t, "a")).expectServed("of the new authority")
	w.expectTurnedAway("SSL", w.authority.Client(w.authority.Issue(t, "a")), "unknown certificate authority", "signed by unknown authority")
}
