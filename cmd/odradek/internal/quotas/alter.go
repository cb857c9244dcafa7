package quotas

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/configs"
	"odradek/cmd/odradek/internal/table"
)

// The quotas that Kafka has. A cluster refuses those that it does not enforce.
var (
	clientQuotas  = []string{"producer_byte_rate", "consumer_byte_rate", "request_percentage", "controller_mutation_rate"}
	addressQuotas = []string{"connection_creation_rate"}
)

// An Alteration changes either an entity's quotas or its credentials.
type Alteration struct {
	who         Entity
	rates       []kmsg.AlterClientQuotasRequestEntryOp
	credentials []credential
}

// Parse checks changes before anything connects. Its errors cite no value.
func Parse(who Entity, changes configs.Changes) (a Alteration, _ error) {
	known := clientQuotas
	if a.who = who; who[0].Kind == IP {
		known = addressQuotas
	}
	names := slices.Sorted(maps.Keys(changes))
	for _, name := range names {
		switch _, isSCRAM := mechanisms[name]; {
		case isSCRAM && !who.hasCredentials():
			return a, fmt.Errorf("%s is for one user by name, without a client", name)
		case isSCRAM:
			c, err := parseCredential(name, changes[name])
			if err != nil {
				return a, fmt.Errorf("%s: %w", name, err)
			}
			a.credentials = append(a.credentials, c)
		case slices.Contains(known, name):
			op, err := parseRate(name, changes[name])
			if err != nil {
				return a, err
			}
			a.rates = append(a.rates, op)
		case slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToUpper(name), "SCRAM") }):
			// Without its brackets, a password falls apart into names.
			return a, errors.New("a credential is written SCRAM-SHA-512=[iterations=8192,password=...], or with SCRAM-SHA-256")
		default:
			return a, fmt.Errorf("%q is not a quota of %s, which can have %s", name, who, strings.Join(known, ", "))
		}
	}
	if len(a.rates) > 0 && len(a.credentials) > 0 {
		return a, errors.New("quotas and credentials cannot be changed together; give each a call of its own")
	}
	return a, nil
}

func parseRate(name string, value *string) (op kmsg.AlterClientQuotasRequestEntryOp, err error) {
	if op.Key, op.Remove = name, value == nil; op.Remove {
		return op, nil
	}
	if op.Value, err = strconv.ParseFloat(*value, 64); err != nil || math.IsNaN(op.Value) || math.IsInf(op.Value, 0) {
		return op, fmt.Errorf("%s must be a number, without a unit", name)
	}
	return op, nil
}

// Apply makes the change, and names only the entity's first part, as Kafka's tool does.
func (a Alteration) Apply(ctx context.Context, s client.Session) error {
	apply := a.alterRates
	if len(a.credentials) > 0 {
		apply = a.alterCredentials
	}
	if err := apply(ctx, s); err != nil {
		return fmt.Errorf("%s: %w", a.who, err)
	}
	if first, noun := a.who[0], strings.TrimSuffix(string(a.who[0].Kind), "-id"); first.Name == "" {
		fmt.Fprintf(s.Out, "Completed updating default config for %ss in the cluster.\n", noun)
	} else {
		fmt.Fprintf(s.Out, "Completed updating config for %s %s.\n", noun, table.Shown(first.Name))
	}
	return nil
}

func (a Alteration) alterRates(ctx context.Context, s client.Session) error {
	if err := a.checkRemovals(ctx, s); err != nil {
		return err
	}
	entry := kmsg.AlterClientQuotasRequestEntry{Ops: a.rates}
	for _, p := range a.who {
		entry.Entity = append(entry.Entity, kmsg.AlterClientQuotasRequestEntryEntity{Type: string(p.Kind), Name: p.wireName()})
	}
	request := kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{entry}}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return err
	}
	if len(response.Entries) != 1 {
		return errNoOutcome
	}
	return client.Refusal(response.Entries[0].ErrorCode, response.Entries[0].ErrorMessage)
}

var errNoOutcome = errors.New("the broker's reply does not say what became of the change")

// checkRemovals refuses to delete a quota that is not set, since the one that was meant would stay.
func (a Alteration) checkRemovals(ctx context.Context, s client.Session) error {
	removals := slices.DeleteFunc(slices.Clone(a.rates), func(op kmsg.AlterClientQuotasRequestEntryOp) bool { return !op.Remove })
	if len(removals) == 0 {
		return nil
	}
	found, err := ratesOf(ctx, s, a.who)
	if err != nil {
		return err
	}
	own := rates{}
	for _, r := range found { // it is one, but the cluster may spell an address otherwise
		maps.Copy(own, r)
	}
	for _, op := range removals {
		if _, set := own[op.Key]; !set {
			return fmt.Errorf("it has no %s to delete", op.Key)
		}
	}
	return nil
}
