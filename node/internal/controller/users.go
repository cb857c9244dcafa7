package controller

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/auth"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A userChange deletes a credential, or with an upsertion sets it.
type userChange struct {
	name      string
	mechanism int8
	upsertion *kmsg.AlterUserSCRAMCredentialsRequestUpsertion
}

// AlterUsers changes SCRAM credentials (KIP-554). As in Kafka, a request has one change for each user.
func (d *Decision) AlterUsers(req *kmsg.AlterUserSCRAMCredentialsRequest) *kmsg.AlterUserSCRAMCredentialsResponse {
	var asked []userChange
	for _, deletion := range req.Deletions {
		asked = append(asked, userChange{deletion.Name, deletion.Mechanism, nil})
	}
	for i, upsertion := range req.Upsertions {
		asked = append(asked, userChange{upsertion.Name, upsertion.Mechanism, &req.Upsertions[i]})
	}
	asked, repeated := distinct(asked, func(c userChange) string { return c.name })
	resp := kmsg.NewPtrAlterUserSCRAMCredentialsResponse()
	for _, change := range asked {
		err := kafka.DuplicateResource.Errorf("One request changes one credential of a user; send another for the next.")
		if !repeated[change.name] {
			err = d.alterUser(change)
		}
		code, message := err.Wire()
		resp.Results = append(resp.Results, kmsg.AlterUserSCRAMCredentialsResponseResult{User: change.name, ErrorCode: code, ErrorMessage: message})
	}
	return resp
}

func (d *Decision) alterUser(change userChange) *kafka.Error {
	mechanism, was, user := auth.MechanismOf(change.mechanism), d.Users.Get(change.name), &auth.User{Name: change.name}
	if was != nil {
		user.Credentials = slices.DeleteFunc(slices.Clone(was.Credentials), func(c auth.Credential) bool { return c.Mechanism == mechanism })
	}
	old := was.Find(mechanism)
	if u := change.upsertion; u != nil {
		c := auth.NewCredential(mechanism, u.Iterations, u.Salt, u.SaltedPassword)
		if c.Life = d.random.Uint64(); old != nil {
			c.Life = old.Life
		}
		if user.Credentials = append(user.Credentials, c); old != nil && slices.Equal(c.StoredKey, old.StoredKey) && slices.Equal(c.Salt, old.Salt) && c.Iterations == old.Iterations {
			return nil
		}
	}
	slices.SortFunc(user.Credentials, func(a, b auth.Credential) int { return cmp.Compare(a.Mechanism, b.Mechanism) })
	switch err := user.Check(); {
	case err != nil:
		return err
	case mechanism == "":
		return kafka.UnsupportedSASLMechanism.Errorf("There is no SCRAM mechanism %d.", change.mechanism)
	case change.upsertion == nil && old == nil:
		return kafka.ResourceNotFound.Errorf("The user has no credential for %s.", mechanism)
	case was == nil && d.Users.Len() >= auth.MaxUsers:
		return kafka.PolicyViolation.Errorf("There are %d users, which is the limit.", auth.MaxUsers)
	}
	d.record(metadata.Record{User: user})
	return nil
}
