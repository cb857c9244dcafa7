package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kerr"
)

// rights are the operations that a job needs on each kind of resource. Most
// replies of the protocol say only on which kind one was lacking.
type rights struct{ topic, group, cluster, transactionalID string }

// forProducerID is for the denial that a producer meets first, if it may write to no topic at all (KIP-679).
const forProducerID = "Write on the topic, and before Kafka 2.8 IdempotentWrite"

var toRebalance = rights{cluster: "Describe (and to execute Alter and AlterConfigs)", topic: "Describe (and to execute DescribeConfigs and AlterConfigs)"}

// rightsByJob has a command, with its action or subcommand if that matters.
var rightsByJob = map[string]rights{
	"produce": {topic: "Write", cluster: forProducerID},
	"consume": {topic: "Read", group: "Read"},
	"verify":  {topic: "Create, Write, Read and Delete", cluster: forProducerID},

	"perf produce": {topic: "Write", cluster: forProducerID},
	"perf consume": {topic: "Read"},
	"perf latency": {topic: "Write and Read", cluster: forProducerID},

	"status": {cluster: "Describe"},

	"topics --create":   {topic: "Create"},
	"topics --describe": {topic: "Describe and DescribeConfigs", cluster: "Describe"},
	"topics --alter":    {topic: "Alter"},
	"topics --delete":   {topic: "Delete"},

	"groups --list":           {cluster: "Describe"},
	"groups --describe":       {group: "Describe", topic: "Describe"},
	"groups --delete":         {group: "Delete"},
	"groups --delete-offsets": {group: "Delete", topic: "Read"},
	"groups --reset-offsets":  {group: "Read", topic: "Read"},

	"transactions describe":           {transactionalID: "Describe"},
	"transactions describe-producers": {topic: "Read"},
	"transactions find-hanging":       {topic: "Read", transactionalID: "Describe"},
	"transactions abort":              {topic: "Read", transactionalID: "Describe", cluster: "Alter"},
	"transactions force-terminate":    {transactionalID: "Write"},

	"configs --describe": {topic: "DescribeConfigs", group: "DescribeConfigs", cluster: "DescribeConfigs (and for users Describe)"},
	"configs --alter":    {topic: "AlterConfigs", group: "AlterConfigs", cluster: "AlterConfigs (or for SCRAM credentials Alter)"},

	"acls --list":   {cluster: "Describe"},
	"acls --add":    {cluster: "Alter"},
	"acls --remove": {cluster: "Alter"},

	"reassign --balance":  toRebalance,
	"reassign --drain":    toRebalance,
	"reassign --list":     {cluster: "Describe"},
	"reassign --generate": {topic: "Describe"},
	"reassign --execute":  {cluster: "Alter (and for a throttle AlterConfigs)", topic: "Describe (and for a throttle AlterConfigs)"},
	"reassign --verify":   {cluster: "Describe (and to clear throttles AlterConfigs)", topic: "Describe (and to clear throttles AlterConfigs)"},
	"reassign --cancel":   {cluster: "Alter (and to clear throttles AlterConfigs)", topic: "AlterConfigs"},

	"cluster unregister":       {cluster: "Alter"},
	"quorum describe":          {cluster: "Describe"},
	"quorum add-controller":    {cluster: "Alter"},
	"quorum remove-controller": {cluster: "Alter"},
	"features upgrade":         {cluster: "Alter"},

	"leader-election": {cluster: "Alter", topic: "Describe"},
}

func rightsOf(command *cobra.Command) rights {
	job := strings.TrimPrefix(command.CommandPath(), command.Root().Name()+" ")
	needed := rightsByJob[job]
	command.Flags().Visit(func(flag *pflag.Flag) {
		if ofAction, isAction := rightsByJob[job+" --"+flag.Name]; isAction {
			needed = ofAction
		}
	})
	return needed
}

// lacking has a line for each denial in an error, which names the ACL that would lift it.
func (r rights) lacking(err error) (lines []string) {
	for _, kind := range []struct {
		denial           *kerr.Error
		name, operations string
	}{
		{kerr.TopicAuthorizationFailed, "topic", r.topic},
		{kerr.GroupAuthorizationFailed, "group", r.group},
		{kerr.ClusterAuthorizationFailed, "cluster", r.cluster},
		{kerr.TransactionalIDAuthorizationFailed, "transactional id", r.transactionalID},
	} {
		if kind.operations != "" && errors.Is(err, kind.denial) {
			lines = append(lines, fmt.Sprintf("The user needs %s on the %s.", kind.operations, kind.name))
		}
	}
	return lines
}
