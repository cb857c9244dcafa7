package workload

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/view"
)

const (
	tenantSalt      = "pepper"
	scramIterations = 4096
)

// create makes one attempt, since a second could rightly land after the deletion.
func (t *tenant) create(l *lease, e view.Entry) {
	var request kmsg.Request
	if e.Kind == view.Credential {
		request = &kmsg.AlterUserSCRAMCredentialsRequest{Upsertions: []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{
			{Name: e.Name, Mechanism: t.mechanismNumber(), Iterations: scramIterations, Salt: []byte(tenantSalt), SaltedPassword: t.saltedPassword()},
		}}
	} else {
		request = &kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{t.anyACL(e)}}
	}
	broker := t.anyBroker()
	l.via[e] = broker
	t.ask(broker, request, func(err error) {
		if s := t.oracle.Sighting(broker, e); err == nil && (!t.oracle.EverInForce(e) || !s.Had && l.ender != e) {
			t.fail("stale-answer", "node %d has acknowledged the %s of %s, which it has never had", broker, e.Kind, e.Name)
		}
	})
}

// anyACL draws one of the ways to cover reading the partition.
func (t *tenant) anyACL(e view.Entry) kmsg.CreateACLsRequestCreation {
	c := kmsg.CreateACLsRequestCreation{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: t.partition.Topic, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: e.Name, Host: "*", Operation: kmsg.ACLOperationRead, PermissionType: kmsg.ACLPermissionTypeAllow,
	}
	switch t.random.IntN(4) {
	case 0:
		c.ResourceName = "*"
	case 1:
		c.ResourceName, c.ResourcePatternType = c.ResourceName[:1+t.random.IntN(len(c.ResourceName))], kmsg.ACLResourcePatternTypePrefixed
	case 2:
		c.Operation = kmsg.ACLOperationAll
	}
	if e.Kind == view.Denial {
		c.PermissionType = kmsg.ACLPermissionTypeDeny
	}
	return c
}

func (t *tenant) revoke(l *lease, e view.Entry) {
	if !l.ended() {
		l.ender = e
		t.open++
		t.oracle.AllowRevocation(e)
		t.remove(e)
	}
}

// remove asks until it is told that the entry is gone, and requires that to be true.
func (t *tenant) remove(e view.Entry) {
	var request kmsg.Request = &kmsg.DeleteACLsRequest{Filters: []kmsg.DeleteACLsRequestFilter{{
		ResourceType: kmsg.ACLResourceTypeAny, ResourcePatternType: kmsg.ACLResourcePatternTypeAny,
		Principal: &e.Name, Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	}}}
	if e.Kind == view.Credential {
		request = &kmsg.AlterUserSCRAMCredentialsRequest{Deletions: []kmsg.AlterUserSCRAMCredentialsRequestDeletion{{Name: e.Name, Mechanism: t.mechanismNumber()}}}
	}
	broker := t.anyBroker()
	t.ask(broker, request, func(err error) {
		if err != nil && !errors.Is(err, kerr.ResourceNotFound) {
			t.world.After(t.options.RetryBackoff, func() { t.soon(func() { t.remove(e) }) })
			return
		}
		if s := t.oracle.Sighting(broker, e); t.oracle.InForce(e) || s.Had && !s.Gone {
			t.fail("stale-answer", "node %d has acknowledged the deletion of the %s of %s, which is still in force", broker, e.Kind, e.Name)
		}
		t.open--
	})
}

// ask sends a change of one entry.
func (a *agent) ask(broker int32, request kmsg.Request, done func(error)) {
	a.client.Request(a.plan.Address(broker), request, func(response kmsg.Response, err error) {
		switch r := response.(type) {
		case *kmsg.CreateACLsResponse:
			err = kerr.ErrorForCode(r.Results[0].ErrorCode)
		case *kmsg.DeleteACLsResponse:
			err = kerr.ErrorForCode(r.Results[0].ErrorCode)
		case *kmsg.AlterUserSCRAMCredentialsResponse:
			err = kerr.ErrorForCode(r.Results[0].ErrorCode)
		case *kmsg.AlterClientQuotasResponse:
			err = kerr.ErrorForCode(r.Entries[0].ErrorCode)
		}
		name := kmsg.NameForKey(request.Key())
		if a.world.Tracef(a.host.Name, "%s at node %d: %v", name, broker, err); err != nil && !errors.Is(err, kerr.ResourceNotFound) {
			a.mayRetry(name, err)
		}
		done(err)
	})
}

func (t *tenant) mechanismNumber() int8 {
	if t.mechanism == config.ScramSHA256 {
		return 1
	}
	return 2
}

func (t *tenant) saltedPassword() []byte {
	if t.salted == nil {
		hash := sha512.New
		if t.mechanism == config.ScramSHA256 {
			hash = sha256.New
		}
		t.salted, _ = pbkdf2.Key(hash, tenantPassword, []byte(tenantSalt), scramIterations, hash().Size()) // only the size could be refused
	}
	return t.salted
}
