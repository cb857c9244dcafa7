package process

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// A fortress is three brokers with ACLs, and with one security protocol for clients, followers and controllers.
type fortress struct {
	*testing.T
	*rig.Cluster
	authority *certs.Holder
	protocol  string
	// byPlain says that the nodes log in so, and their user has no credential for SCRAM.
	byPlain bool
}

const (
	nodeUser            = "node"
	plainBetweenBrokers = "sasl.mechanism.inter.broker.protocol=PLAIN"
)

func passwordOf(user string) string { return user + "-secret" }

func lockedLayout(t *testing.T, authority *certs.Holder, layout rig.Layout) rig.Layout {
	layout.Properties = slices.Concat(authority.Properties(authority.Issue(t, nodeUser)), []string{
		rig.Authorizer, "super.users=User:" + nodeUser, "ssl.client.auth=required", "ssl.principal.mapping.rules=RULE:^CN=(.*),O=Tests$/$1/",
		"sasl.enabled.mechanisms=SCRAM-SHA-512", "sasl.jaas.config=" + rig.JAAS(rig.ScramModule, "username", nodeUser, "password", passwordOf(nodeUser)),
		"offsets.topic.num.partitions=3", "transaction.state.log.num.partitions=3",
	}, layout.Properties)
	return layout
}

func (f fortress) as(user string, options ...kgo.Opt) *kgo.Client {
	switch {
	case f.protocol == "SSL":
		options = append(options, kgo.DialTLSConfig(f.authority.Client(f.authority.Issue(f, user))))
	case f.byPlain && user == nodeUser:
		options = append(options, kgo.DialTLSConfig(f.authority.Client(nil)), kgo.SASL(plain.Auth{User: user, Pass: passwordOf(user)}.AsMechanism()))
	default:
		options = append(options, kgo.DialTLSConfig(f.authority.Client(nil)), kgo.SASL(scram.Auth{User: user, Pass: passwordOf(user)}.AsSha512Mechanism()))
	}
	return rig.Client(f, f.Addresses(), append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(50*time.Millisecond))...)
}

func (f fortress) context() context.Context {
	ctx, cancel := context.WithTimeout(f.Context(), 2*time.Minute)
	f.Cleanup(cancel)
	return ctx
}

func writer(user string) *kadm.ACLBuilder {
	return kadm.NewACLs().Topics("orders").TransactionalIDs("till").ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:" + user).AllowHosts("*").Operations(kadm.OpWrite)
}

// furnish leaves alice with all that she needs, bob without his ACLs, and carol without her credential.
func (f fortress) furnish() {
	admin, ctx := kadm.NewClient(f.as(nodeUser)), f.context()
	rig.Must(f, rig.Await(func() error { // until all three have joined
		_, err := admin.CreateTopic(ctx, 3, 3, map[string]*string{"min.insync.replicas": new("3")}, "orders")
		return err
	}))
	for _, user := range []string{"alice", "bob", "carol"} {
		altered, err := admin.AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{{User: user, Mechanism: kadm.ScramSha512, Iterations: 4096, Password: passwordOf(user)}})
		rig.Must(f, errors.Join(err, altered.Error()))
		_, err = admin.CreateACLs(ctx, writer(user))
		rig.Must(f, err)
	}
	_, errACLs := admin.DeleteACLs(ctx, writer("bob"))
	_, errUser := admin.AlterUserSCRAMs(ctx, []kadm.DeleteSCRAM{{User: "carol", Mechanism: kadm.ScramSha512}}, nil)
	_, errQuota := admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "user", Name: new("alice")}}, Ops: []kadm.AlterClientQuotaOp{{Key: "producer_byte_rate", Value: 1_000_000}},
	}})
	rig.Must(f, errors.Join(errACLs, errUser, errQuota))
}

// inspect commits a transaction on all partitions, which takes each kind of link between the nodes.
func (f fortress) inspect() {
	admin, ctx := kadm.NewClient(f.as(nodeUser)), f.context()
	rig.Must(f, rig.Await(func() error {
		alice := f.as("alice", kgo.TransactionalID("till"), kgo.DefaultProduceTopic("orders"))
		defer alice.Close()
		if err := alice.BeginTransaction(); err != nil {
			return err
		}
		if err := alice.ProduceSync(ctx, &kgo.Record{Partition: 0}, &kgo.Record{Partition: 1}, &kgo.Record{Partition: 2}).FirstErr(); err != nil {
			return err
		}
		return alice.EndTransaction(ctx, kgo.TryCommit)
	}))
	rig.Must(f, rig.Await(func() error {
		stable, errStable := admin.ListCommittedOffsets(ctx, "orders")
		ends, errEnds := admin.ListEndOffsets(ctx, "orders")
		errs := []error{errStable, errEnds, stable.Error(), ends.Error()}
		for p := range int32(3) {
			if s, end := stable["orders"][p].Offset, ends["orders"][p].Offset; s != end || end < 2 {
				errs = append(errs, fmt.Errorf("partition %d is stable up to %d of %d", p, s, end))
			}
		}
		return errors.Join(errs...)
	}))

	if err := f.as("bob", kgo.DisableIdempotentWrite(), kgo.UnknownTopicRetries(0)).ProduceSync(ctx, &kgo.Record{Topic: "orders"}).FirstErr(); !errors.Is(err, kerr.TopicAuthorizationFailed) {
		f.Errorf("without ACLs: got %v", err)
	}
	if err := f.as("carol").Ping(ctx); f.protocol != "SSL" && !errors.Is(err, kerr.SaslAuthenticationFailed) {
		f.Errorf("without a credential: got %v", err)
	}
	quotas, err := admin.DescribeClientQuotas(ctx, false, nil)
	if err != nil || len(quotas) != 1 || quotas[0].Entity.String() != "{user=alice}" || quotas[0].Values[0].Value != 1_000_000 {
		f.Errorf("the quotas are %v (%v)", quotas, err)
	}
}

// intrude has a user who is no node call the controller's private API.
func (f fortress) intrude() {
	node, config := f.Controllers[0], f.authority.Client(f.authority.Issue(f, "alice"))
	address := node.Address
	if f.HasQuorum() {
		address = node.ControllerAddress
	}
	rig.Must(f, rig.Await(func() error { // until this node has alice's credential
		stream, err := tls.Dial("tcp", address, config)
		if err != nil {
			return err
		}
		conn := rawclient.Over(stream)
		defer conn.Close() //nolint:errcheck // the node has closed it
		if f.protocol != "SSL" {
			if _, err := conn.LogIn(scram.Auth{User: "alice", Pass: passwordOf("alice")}.AsSha512Mechanism()); err != nil {
				return err
			}
		}
		const controllerKey = 10002
		_, err = conn.Write(append(binary.BigEndian.AppendUint16([]byte{0, 0, 0, 12}, controllerKey), 0, 0, 0, 0, 0, 0, 0, 0, '{', '}'))
		if _, closed := conn.NextFrame(); closed == nil {
			f.Fatal("the controller has answered alice")
		}
		if !strings.Contains(node.Log(), "only nodes may call this; if User:alice is one") {
			err = errors.New("the log has no refusal")
		}
		return err
	}))
}

func lockedClusterSurvivesRestarts(t *testing.T, layout rig.Layout) {
	authority := certs.NewAuthority(t)
	f := fortress{t, rig.StartCluster(t, lockedLayout(t, authority, layout)), authority, layout.Protocol, slices.Contains(layout.Properties, plainBetweenBrokers)}
	f.furnish()
	f.inspect()
	f.intrude()
	rig.Must(t, f.Stop())
	rig.Must(t, f.Start())
	f.inspect()
	if rig.Long {
		f.Kill()
		rig.Must(t, f.Start())
		f.inspect()
	}
	for _, b := range f.Nodes {
		if log := b.Log(); strings.Contains(log, "-secret") || strings.Contains(log, "level=ERROR") || strings.Contains(log, "principal=User:"+nodeUser) {
			t.Errorf("the log of node %d has a secret, an error or the denial of a node", b.ID)
		}
	}
}

func TestALockedClusterKeepsItsACLsUsersAndQuotasOverARestart(t *testing.T) {
	t.Parallel()
	byPlain := []string{"sasl.enabled.mechanisms=SCRAM-SHA-512,PLAIN", plainBetweenBrokers, "sasl.mechanism.controller.protocol=PLAIN"}
	for _, prefix := range []string{"listener.name.sasl_ssl.plain.", "listener.name.controller.plain."} {
		login := rig.JAAS(rig.PlainModule, "username", nodeUser, "password", passwordOf(nodeUser), "user_"+nodeUser, passwordOf(nodeUser))
		byPlain = append(byPlain, prefix+"sasl.jaas.config="+login, prefix+"connections.max.reauth.ms=2000")
	}
	for name, layout := range map[string]rig.Layout{
		"by SCRAM":        {Brokers: 3, Protocol: "SASL_SSL"},
		"by certificates": {Brokers: 3, Protocol: "SSL"},
		"by PLAIN in short sessions, with a controller apart": {Brokers: 3, Controllers: 1, Protocol: "SASL_SSL", Properties: byPlain},
	} {
		t.Run(name, func(t *testing.T) { lockedClusterSurvivesRestarts(t, layout) })
	}
}

func TestABrokerThatCannotGetInSaysWhy(t *testing.T) {
	t.Parallel()
	authority := certs.NewAuthority(t)
	c := rig.StartCluster(t, lockedLayout(t, authority, rig.Layout{Brokers: 1, Controllers: 1, Protocol: "SASL_SSL"}))
	rig.Must(t, c.Brokers[0].Stop())
	for _, wrong := range []struct{ property, want string }{
		{"sasl.jaas.config=" + rig.JAAS(rig.ScramModule, "username", nodeUser, "password", "other"), "the user name or the password is wrong"},
		{"ssl.truststore.location=" + certs.NewAuthority(t).CertificateFile, "signed by unknown authority"},
		{"listener.security.protocol.map=SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT", "TLS"},
		{"ssl.keystore.location=" + authority.Issue(t, nodeUser, certs.Expired).Both, "its certificate for CN=node,O=Tests expired at"},
	} {
		twin, err := c.Twin(t.TempDir(), c.Brokers[0])
		rig.Must(t, err)
		twin.Command = append(twin.Command, "--override", wrong.property)
		rig.Must(t, twin.Launch())
		err = rig.Await(func() error {
			if !strings.Contains(twin.Log(), wrong.want) {
				return fmt.Errorf("the log lacks %q:\n%s", wrong.want, twin.Log())
			}
			return nil
		})
		twin.Kill()
		rig.Must(t, err)
	}
}
