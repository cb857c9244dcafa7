package mirror

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rig"
)

// guarded returns a site with ACLs, at which the user mirror has a password, and the address that takes it.
func guarded(t *testing.T, authority *certs.Holder) (s site, address string) {
	broker := rig.StartGuarded(t, false, []string{"SASL_SSL"}, slices.Concat(small, authority.Properties(authority.Issue(t, "broker")), []string{rig.Authorizer, "sasl.enabled.mechanisms=SCRAM-SHA-512"})...)
	s = siteAt(t, broker.Address)
	altered, err := s.admin.AlterUserSCRAMs(s.bounded(), nil, []kadm.UpsertSCRAM{{User: "mirror", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "mirror-secret"}})
	rig.Must(t, errors.Join(err, altered.Error()))
	return s, broker.Addresses["SASL_SSL"]
}

func allow(user string, on *kadm.ACLBuilder, operations ...kadm.ACLOperation) *kadm.ACLBuilder {
	return on.Allow("User:" + user).AllowHosts("*").Operations(operations...)
}

func literal() *kadm.ACLBuilder { return kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral) }

func (s site) grant(acls ...*kadm.ACLBuilder) {
	for _, acl := range acls {
		_, err := s.admin.CreateACLs(s.bounded(), acl)
		rig.Must(s, err)
	}
}

// awaitRights waits until the user shop has just these ACLs.
func (s site) awaitRights(want ...string) {
	s.Helper()
	rig.Must(s, rig.Await(func() error {
		described, err := s.admin.DescribeACLs(s.Context(), allow("shop", kadm.NewACLs().AnyResource().ResourcePatternType(kadm.ACLPatternAny), kadm.OpAny))
		var got []string
		for _, result := range described {
			for _, acl := range result.Described {
				got = append(got, fmt.Sprint(acl.Operation, " ", acl.Type, " ", acl.Name))
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return errors.Join(err, fmt.Errorf("shop may %q", got))
		}
		return nil
	}))
}

func TestAMirrorWithTheDocumentedRightsCopiesRecordsAndACLsOverTLSAndSASL(t *testing.T) {
	t.Parallel()
	authority := certs.NewAuthority(t)
	source, sourceAddress := guarded(t, authority)
	target, targetAddress := guarded(t, authority)
	source.grant(
		allow("mirror", literal().Topics("*"), kadm.OpRead, kadm.OpDescribeConfigs), allow("mirror", literal().Groups("*"), kadm.OpDescribe),
		allow("mirror", literal().Clusters(), kadm.OpDescribe),
		allow("shop", kadm.NewACLs().ResourcePatternType(kadm.ACLPatternPrefixed).Topics("ord"), kadm.OpRead, kadm.OpWrite),
		allow("shop", literal().Groups("billing"), kadm.OpRead), allow("shop", literal().Topics("orders"), kadm.OpDelete))
	target.grant(
		allow("mirror", literal().Topics("*"), kadm.OpCreate, kadm.OpRead, kadm.OpWrite, kadm.OpAlter, kadm.OpAlterConfigs, kadm.OpDelete),
		allow("mirror", literal().Groups("*"), kadm.OpRead), allow("mirror", literal().Clusters(), kadm.OpAlter))
	source.create("orders", 2)
	source.write("orders", 2, 0, 20)
	source.commit("billing", "orders", 0, 4)

	args := func(password string, trusted *certs.Holder) []string {
		config := file(t, "security.protocol=SASL_SSL", "sasl.mechanism=SCRAM-SHA-512", "ssl.truststore.type=PEM", "ssl.truststore.location="+trusted.CertificateFile,
			"sasl.jaas.config="+rig.JAAS(rig.ScramModule, "username", "mirror", "password", password))
		return append([]string{"mirror", "--from", sourceAddress, "--from-config", config, "--to", targetAddress, "--to-config", config, "--keep-offsets"}, eager...)
	}
	good := args("mirror-secret", authority)
	for complaint, args := range map[string][]string{
		"at source: .*SASL_AUTHENTICATION_FAILED": args("wrong", authority),
		"at source: .*certificate":                args("mirror-secret", certs.NewAuthority(t)),
		"Write on the transactional id":           good,
	} {
		job := rig.StartJob(t, args...)
		job.Wait(1)
		job.Await("odradek mirror: .*" + complaint)
	}

	target.grant(allow("mirror", literal().TransactionalIDs("mm2-state.source.internal"), kadm.OpWrite))
	job := rig.StartJob(t, good...)
	sameRecords(t, source.read("orders", 20), target.read("orders", 20), withOffsets)
	target.awaitRights("DELETE TOPIC orders", "READ GROUP billing", "READ TOPIC orders")
	_, err := source.admin.DeleteACLs(source.bounded(), allow("shop", literal().Topics("orders"), kadm.OpDelete))
	rig.Must(t, err)
	target.awaitRights("READ GROUP billing", "READ TOPIC orders")

	// The one that finishes takes over from the one that runs.
	rig.StartJob(t, append(good, "--finish")...).Wait(0)
	job.Wait(1)
	job.Await("another copy of the mirror has taken over")
	target.awaitRights("READ GROUP billing", "READ TOPIC orders", "WRITE TOPIC orders")
	target.awaitOffset("billing", "orders", func(at int64) bool { return at == 4 })
}
