package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/auth"
	"odradek/node/internal/kafka"
)

// describeUsers tells how their credentials were made, and nothing of them (KIP-554).
func (c *connection) describeUsers(req *kmsg.DescribeUserSCRAMCredentialsRequest) {
	resp, realm, mentions := kmsg.NewPtrDescribeUserSCRAMCredentialsResponse(), c.realm(), map[string]int{}
	var names []string
	for _, user := range req.Users {
		names = append(names, user.Name)
		mentions[user.Name]++
	}
	if len(names) == 0 {
		for _, user := range slices.AppendSeq(slices.Collect(realm.Own.Values()), realm.Stored.Values()) {
			names = append(names, user.Name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		row := kmsg.DescribeUserSCRAMCredentialsResponseResult{User: name}
		for number := int8(1); auth.MechanismOf(number) != "" && mentions[name] <= 1; number++ {
			if credential := realm.Find(name, auth.MechanismOf(number)); credential != nil {
				row.CredentialInfos = append(row.CredentialInfos, kmsg.DescribeUserSCRAMCredentialsResponseResultCredentialInfo{Mechanism: number, Iterations: credential.Iterations})
			}
		}
		if mentions[name] > 1 {
			row.ErrorCode, row.ErrorMessage = kafka.DuplicateResource.Errorf("The request names this user twice.").Wire()
		} else if row.CredentialInfos == nil {
			row.ErrorCode, row.ErrorMessage = kafka.ResourceNotFound.Errorf("The user has no credential.").Wire()
		}
		resp.Results = append(resp.Results, row)
	}
	c.reply(resp)
}

// alterUsers refuses a change that the node's own login would override. Storing its very
// password is no change, and scripts for Apache Kafka do that.
func (c *connection) alterUsers(req *kmsg.AlterUserSCRAMCredentialsRequest) {
	security, refused := &c.broker.settings.Security, map[string]bool{}
	for _, d := range req.Deletions {
		if c.broker.ownUsers.Get(d.Name).Find(auth.MechanismOf(d.Mechanism)) != nil {
			refused[d.Name] = true
		}
	}
	for _, own := range []auth.Key{{Login: security.ToBrokers.Login}, {Login: security.ToControllers.Login}} {
		at := slices.IndexFunc(req.Upsertions, func(u kmsg.AlterUserSCRAMCredentialsRequestUpsertion) bool {
			return u.Name == own.User && own.User != "" && auth.MechanismOf(u.Mechanism) == own.Mechanism
		})
		if at < 0 {
			continue
		}
		u := &req.Upsertions[at]
		if given := auth.NewCredential(own.Mechanism, u.Iterations, u.Salt, u.SaltedPassword); u.Iterations <= auth.MaxIterations && !given.Opens(own.Password) {
			refused[u.Name] = true
		}
	}
	c.refuseLater(&kmsg.AlterUserSCRAMCredentialsRequest{
		Deletions:  withhold(&req.Deletions, func(d *kmsg.AlterUserSCRAMCredentialsRequestDeletion) bool { return !refused[d.Name] }),
		Upsertions: withhold(&req.Upsertions, func(u *kmsg.AlterUserSCRAMCredentialsRequestUpsertion) bool { return !refused[u.Name] }),
	}, kafka.UnacceptableCredential.Errorf("This is the login in the broker's sasl.jaas.config, and can be changed only there."))
	for i := range req.Upsertions { // the proposal outlives the frame
		u := &req.Upsertions[i]
		u.Salt, u.SaltedPassword = slices.Clone(u.Salt), slices.Clone(u.SaltedPassword)
	}
	c.proposeOnce(req)
}
