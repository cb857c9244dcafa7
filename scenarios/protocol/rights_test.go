package protocol

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

const (
	opAll             = kmsg.ACLOperationAll
	opRead            = kmsg.ACLOperationRead
	opWrite           = kmsg.ACLOperationWrite
	opCreate          = kmsg.ACLOperationCreate
	opDelete          = kmsg.ACLOperationDelete
	opAlter           = kmsg.ACLOperationAlter
	opDescribe        = kmsg.ACLOperationDescribe
	opClusterAction   = kmsg.ACLOperationClusterAction
	opDescribeConfigs = kmsg.ACLOperationDescribeConfigs
	opAlterConfigs    = kmsg.ACLOperationAlterConfigs
	opIdempotentWrite = kmsg.ACLOperationIdempotentWrite
)

// Rights are the operations that a principal is allowed on each resource of a [stage].
type rights struct{ topic, group, transaction, cluster ops }

type ops []kmsg.ACLOperation

// allBut is every operation that neither is nor implies one of these.
func allBut(unwanted ...kmsg.ACLOperation) (others ops) {
	if slices.Contains(unwanted, opDescribe) {
		unwanted = append(unwanted, opRead, opWrite, opDelete, opAlter)
	}
	if slices.Contains(unwanted, opDescribeConfigs) {
		unwanted = append(unwanted, opAlterConfigs)
	}
	for op := opRead; op <= opIdempotentWrite; op++ {
		if !slices.Contains(unwanted, op) {
			others = append(others, op)
		}
	}
	return others
}

// An outcome is the distinct errors anywhere in a response, or ok.
type outcome string

const (
	ok            outcome = "ok"
	noTopic       outcome = "TOPIC_AUTHORIZATION_FAILED"
	noGroup       outcome = "GROUP_AUTHORIZATION_FAILED"
	noTransaction outcome = "TRANSACTIONAL_ID_AUTHORIZATION_FAILED"
	noCluster     outcome = "CLUSTER_AUTHORIZATION_FAILED"
	// hidden is a response without errors that leaves out what its row has sought.
	hidden outcome = "hidden"
)

func errorsIn(v reflect.Value) (names []string) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			names = append(names, errorsIn(v.Index(i))...)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if strings.HasSuffix(field.Name, "ErrorCode") && value.Int() != 0 {
				names = append(names, kerr.TypedErrorForCode(int16(value.Int())).Message)
			} else if field.IsExported() {
				names = append(names, errorsIn(value)...)
			}
		}
	}
	return names
}

// A stage is what one request is about. All of it is there, but for the transactional id.
type stage struct {
	*operator
	version            int16
	topic              rawclient.Topic
	group, transaction string
	sought             string // a name that the response is to list
}

// transact begins a transaction on the stage's topic.
func (s *stage) transact() *transactor {
	x := s.transactor()
	x.begin(3, "a")
	s.topic, s.transaction = x.topic, x.id
	return x
}

// commitOffset gives the group an offset in the topic.
func (s *stage) commitOffset() {
	s.expectCode("a commit", s.commit(commitOf(8, s.group, s.topic, 0)), nil)
}

func (s *stage) outcomeOf(resp kmsg.Response) outcome {
	if names := errorsIn(reflect.ValueOf(resp)); names != nil {
		slices.Sort(names)
		return outcome(strings.Join(slices.Compact(names), " "))
	}
	text, err := json.Marshal(resp)
	if s.must(err); s.sought != "" && !strings.Contains(string(text), `"`+s.sought+`"`) {
		return hidden
	}
	return ok
}

// principal returns a new user with these rights and no other.
func (s *stage) principal(r rights) string {
	user := newName()
	var acls []binding
	for _, on := range []struct {
		kind kmsg.ACLResourceType
		name string
		ops  ops
	}{
		{kmsg.ACLResourceTypeTopic, s.topic.Name, r.topic}, {kmsg.ACLResourceTypeGroup, s.group, r.group},
		{kmsg.ACLResourceTypeTransactionalId, s.transaction, r.transaction}, {kmsg.ACLResourceTypeCluster, clusterName, r.cluster},
	} {
		for _, op := range on.ops {
			acls = append(acls, allow(user, op, on.kind, on.name))
		}
	}
	s.grant(acls...)
	return user
}

// A trial is what a principal gets.
type trial struct {
	rights rights
	want   outcome
}

// A demand is one way to call an API, and what that takes.
type demand struct {
	api     kmsg.Key
	variant string
	// It is tried at the oldest and the newest version that the broker has, within these. A last of 0 is no bound.
	first, last int16
	request     func(*stage) kmsg.Request

	// public says that no right is needed, and so there is only none.
	public bool
	none   outcome
	tooFew []trial
	// Each of enough has a stage of its own, since the request then takes effect.
	enough []trial
}

func tryAllRights(o *operator) {
	demands := slices.Concat(partitionDemands, groupDemands, transactionDemands, adminDemands, slices.Concat(settingDemands...))
	for _, api := range call[*kmsg.ApiVersionsResponse](o.client, apiVersions(3)).ApiKeys {
		rows := slices.DeleteFunc(slices.Clone(demands), func(d demand) bool { return d.api.Int16() != api.ApiKey })
		if len(rows) == 0 && !o.kafka {
			o.Errorf("%s is advertised, and no row says which rights it takes", kmsg.NameForKey(api.ApiKey))
		}
		for _, d := range rows {
			first, last := max(api.MinVersion, d.first), api.MaxVersion
			if d.last != 0 {
				last = min(last, d.last)
			}
			for _, version := range slices.Compact([]int16{first, last}) {
				o.run(strings.TrimSpace(fmt.Sprint(d.api.Name(), " v", version, " ", d.variant)), func(o *operator) { d.try(o, version) })
			}
		}
	}
}

func (d demand) try(o *operator, version int16) {
	refused := append([]trial{{rights{}, d.none}}, d.tooFew...)
	if d.public {
		d.put(o, version, refused)
		return
	}
	if len(d.tooFew) == 0 || len(d.enough) == 0 {
		o.Error("the row lacks a principal with too few rights, or one with enough")
	}
	for i, enough := range d.enough {
		if slices.ContainsFunc(refused, func(t trial) bool { return t.want == enough.want }) {
			o.Errorf("%+v makes no difference", enough.rights)
		}
		if i == 0 {
			d.put(o, version, append(refused, enough))
		} else {
			d.put(o, version, []trial{enough})
		}
	}
}

// put sends the same request for each trial in turn.
func (d demand) put(o *operator, version int16, trials []trial) {
	s := &stage{operator: o, version: version, topic: o.topic(1), group: o.newGroup(), transaction: newName()}
	req := d.request(s)
	req.SetVersion(version)
	for _, t := range trials {
		c, got := o.as(s.principal(t.rights)), outcome("")
		c.patiently(func() int16 {
			if got = s.outcomeOf(call[kmsg.Response](c, req)); got != t.want && (strings.Contains(string(got), "COORDINATOR") || got == "CONCURRENT_TRANSACTIONS") {
				return kerr.CoordinatorLoadInProgress.Code
			}
			return 0
		})
		if got != t.want {
			o.Errorf("with %+v: got %s, want %s", t.rights, got, t.want)
		}
	}
}

// The rows for an API that takes one operation on one resource. Too few is all the rest, there and on everything else.

func ofOneTopic(api kmsg.Key, op kmsg.ACLOperation, request func(*stage) kmsg.Request) demand {
	return demand{api: api, request: request, none: noTopic,
		tooFew: []trial{{rights{topic: allBut(op), group: ops{opAll}, transaction: ops{opAll}}, noTopic}}, enough: []trial{{rights{topic: ops{op}}, ok}}}
}

func ofOneGroup(api kmsg.Key, op kmsg.ACLOperation, request func(*stage) kmsg.Request) demand {
	return demand{api: api, request: request, none: noGroup,
		tooFew: []trial{{rights{group: allBut(op), topic: ops{opAll}, cluster: ops{opAll}}, noGroup}}, enough: []trial{{rights{group: ops{op}}, ok}}}
}

func ofOneTransaction(api kmsg.Key, op kmsg.ACLOperation, request func(*stage) kmsg.Request) demand {
	return demand{api: api, request: request, none: noTransaction,
		tooFew: []trial{{rights{transaction: allBut(op), topic: ops{opAll}, cluster: ops{opAll}}, noTransaction}}, enough: []trial{{rights{transaction: ops{op}}, ok}}}
}

func ofTheCluster(api kmsg.Key, op kmsg.ACLOperation, request func(*stage) kmsg.Request) demand {
	return demand{api: api, request: request, none: noCluster,
		tooFew: []trial{{rights{cluster: allBut(op), topic: ops{opAll}, group: ops{opAll}}, noCluster}}, enough: []trial{{rights{cluster: ops{op}}, ok}}}
}

// answered is for a request that is made to fail for another reason, as it would change the cluster.
func (d demand) answered(want outcome) demand { d.enough[0].want = want; return d }

func (d demand) called(variant string) demand { d.variant = variant; return d }
func (d demand) from(version int16) demand    { d.first = version; return d }
func (d demand) upTo(version int16) demand    { d.last = version; return d }

// granting is for a request that is let through, and fails for another reason.
func (d demand) granting(want outcome) demand { d.enough[0].want = want; return d }

// hiding is for a listing, which leaves out what it would refuse.
func (d demand) hiding() demand { d.none, d.tooFew[0].want = hidden, hidden; return d }
