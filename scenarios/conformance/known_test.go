package conformance

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A known difference stands, for a reason. It is a row of docs/compatibility.md.
type known struct {
	when, ours, theirs, why string
	// harmless says that both are left in the same state, so that a trial can go on.
	harmless bool
	// signs match the text of a difference, followed by " for " and the request.
	signs []*regexp.Regexp
}

func signs(patterns ...string) (compiled []*regexp.Regexp) {
	for _, p := range patterns {
		compiled = append(compiled, regexp.MustCompile(p))
	}
	return compiled
}

func (t *trial) reasonFor(req kmsg.Request, d difference) *known {
	text := d.String() + " for " + cmp.Or(t.cause, describe(req))
	for i, k := range knowns {
		if slices.ContainsFunc(k.signs, func(sign *regexp.Regexp) bool { return sign.MatchString(text) }) {
			return &knowns[i]
		}
	}
	return nil
}

// refused matches our error code, if there is one.
const refused = `ErrorCode\S*(?: \S+)*? is [A-Z_]+, and in Kafka `

var knowns = []known{
	// Invalid requests.
	{
		"an invalid request makes Kafka throw an exception", "an error that names the cause, and its valid rows are served", "`UNKNOWN_SERVER_ERROR` for all, or it hangs up",
		"A client can act on it.", false, signs(`in Kafka (UNKNOWN_SERVER_ERROR|a closed connection) for `, `^DescribeTopicPartitions.* for .*Topics:\[(\{Topic:"[^"]*"\} )?\{\}`),
	},
	{
		"DescribeConfigs names an unknown kind of resource, or Metadata 10 or 11 a topic id", "each row is answered", "`INVALID_REQUEST` for all",
		"One row need not spoil the others.", true, signs(`^DescribeConfigs.Resources.ErrorCode.* in Kafka INVALID_REQUEST for .*[\[ ]\{(ResourceType:(UNKNOWN|1) )?ResourceName`, `^Metadata\..* for Metadata\{Version:1[01] .*TopicID`),
	},
	{
		"a request is wrong in two ways, such as a stale member's commit to an unknown topic", "one error", "the other",
		"Both refuse it.", true, signs(
			`^(OffsetCommit|TxnOffsetCommit).*`+refused+`UNKNOWN_TOPIC_`,
			`^AddPartitionsToTxn.*`+refused+`(UNKNOWN_TOPIC_OR_PARTITION|OPERATION_NOT_ATTEMPTED)`,
			`^TxnOffsetCommit.* is INVALID_REQUEST, and in Kafka [A-Z]\S* for TxnOffsetCommit\{Version:\d (Group|Producer)`,
			`^OffsetCommit.* is UNKNOWN_MEMBER_ID, and in Kafka UNSUPPORTED_VERSION`,
			`AlterConfigs.* is (UNKNOWN_TOPIC_OR_PARTITION|INVALID_TOPIC_EXCEPTION), and in Kafka INVALID_(CONFIG|REQUEST)`,
			`^AlterUserSCRAMCredentials.* is DUPLICATE_RESOURCE, and in Kafka [A-Z]`,
		),
	},
	{
		"a batch is invalid, and its transaction is in doubt too", "the batch is refused before the coordinator is asked", "the coordinator is asked first, and may begin the transaction",
		"An invalid batch should change nothing.", false, signs(
			`^Produce.* is (INVALID_REQUIRED_ACKS|INVALID_RECORD|CORRUPT_MESSAGE), and in Kafka [A-Z]`,
			`^Produce.*`+refused+`[A-Z].* for Produce\{Version:\d+ TransactionID`,
			`^DescribeTransactions.* (is "Empty"|is absent).* for Produce\{Version:1[23] `,
		),
	},
	{
		"a Produce has batches of two epochs of a producer", "each is judged alone", "all are refused", "No client sends that.", false,
		signs(`^Produce.* in Kafka INVALID_PRODUCER_ID_MAPPING for .*ProducerID.*ProducerID.*`),
	},
	{
		"a transaction of version 2 commits offsets only of unknown partitions", "the transaction has begun", "it has not", "It ends as any other.", false,
		signs(`^DescribeTransactions.* (is "Ongoing"|is present).* for TxnOffsetCommit\{Version:[56] `),
	},
	{
		"a request names a topic and none of its partitions, or nothing at all", "an empty row", "no row", "It says the same.", true,
		signs(`\.Topics\[[^\]]*\] is present, and in Kafka absent for .*\{(Topic:"[^"]*"|TopicID:id \S+)( Partitions:\[\])?\}`, `^AlterPartitionAssignments.AllowReplicationFactorChange`),
	},
	{
		"a request is refused", "the other fields of its row may have other values", "", "Clients read only the error.", true,
		signs(`^JoinGroup.MemberID is "[^"]+", and in Kafka ""`, `^Produce.Topics.Partitions.LogStartOffset.* is -1, and in Kafka \d`),
	},
	{
		"a SCRAM credential has an empty salt or password", "`UNACCEPTABLE_CREDENTIAL`", "it is stored", "Nobody could log in with it safely.", false,
		signs(`^AlterUserSCRAMCredentials.* is UNACCEPTABLE_CREDENTIAL, and in Kafka 0 for .*:#0`),
	},

	// Records and transactions.
	{
		"a producer that a partition does not know starts above sequence 0", "refused if an earlier batch is known to be missing", "accepted, but in a transaction of version 2",
		"See [storage](storage.md#where-it-differs-from-kafka-44).", false,
		signs(`^Produce.* is OUT_OF_ORDER_SEQUENCE_NUMBER, and in Kafka 0 .*FirstSequence:[1-9]`, `^Produce.* is 0, and in Kafka OUT_OF_ORDER_SEQUENCE_NUMBER for Produce\{Version:1[23] TransactionID.*FirstSequence:[1-9]`),
	},
	{
		"a batch is sent again, to a topic with `CreateTime`", "its append time is -1, as the first time", "its largest timestamp", "The answer to a retry should be the same.", true,
		signs(`^Produce.Topics.Partitions.LogAppendTime.* is -1, and in Kafka \d{13}`),
	},
	{
		"InitProducerId finds a transaction open", "it is answered when that is aborted, or at once if it is fenced", "`CONCURRENT_TRANSACTIONS`, and the client asks again", "It saves a backoff.", false,
		signs(`^InitProducerID.ErrorCode is (0|PRODUCER_FENCED), and in Kafka CONCURRENT_TRANSACTIONS`),
	},

	// Groups.
	{
		"a member of the consumer protocol waits for partitions", "it is told to ask again in 500 ms", "in 5 s", "Groups settle sooner.", true,
		signs(`^ConsumerGroupHeartbeat.HeartbeatIntervalMillis is 500,`),
	},
	{
		"such a group gets an epoch, or partitions are assigned", "other numbers, and another even assignment", "", "Both are the coordinator's to choose.", false,
		signs(
			`^ConsumerGroupHeartbeat.(MemberEpoch|Assignment.Topics.Partitions)`,
			`^ConsumerGroupDescribe.Groups.Members.TargetAssignment.TopicPartitions.Partitions\[.*\] is \[\d\], and in Kafka \[\d\] for `,
		),
	},
	{
		"its subscription has a name that no topic can have", "the name is dropped", "it is kept", "It could never match.", true,
		signs(`^ConsumerGroupDescribe.Groups.Members.SubscribedTopics.* in Kafka \[.*(a b|"")`),
	},
	{
		"a static member of it joins again without its instance id", "`FENCED_INSTANCE_ID`", "it keeps its place", "It is not the same instance.", false,
		signs(`^ConsumerGroupHeartbeat.ErrorCode is FENCED_INSTANCE_ID, and in Kafka 0`),
	},
	{
		"a classic group's only member joins again with other protocols", "accepted", "`INCONSISTENT_GROUP_PROTOCOL`", "There is nobody to disagree with.", false,
		signs(`^JoinGroup.ErrorCode is 0, and in Kafka INCONSISTENT_GROUP_PROTOCOL .*MemberID:"member 0"`),
	},

	// The cluster.
	{
		"ApiVersions lists the APIs", "fewer, and some from an older version", "", "See [above](#apis). Older Go clients need those versions.", true,
		signs(`^ApiVersions.ApiKeys(\[\d+\] is absent|.MinVersion)`),
	},
	{
		"features are listed or changed", "`metadata.version`, `transaction.version` and `odradek.version`; asking for the present level succeeds", "more, with ranges of levels",
		"Kafka's are fixed here.", true, signs(`^ApiVersions.(Finalized|Supported)Features`, `^UpdateFeatures.ErrorCode is 0, and in Kafka INVALID_UPDATE_VERSION`),
	},
	{
		"the quorum is described or changed", "Raft's indexes and terms; no address for a lone node; an unknown partition fails the request; directory ids are ignored", "",
		"The [quorum](quorum.md) is not Kafka's.", true, signs(
			`^DescribeQuorum.(Nodes|ErrorCode is UNKNOWN_TOPIC_OR_PARTITION|Topics.Partitions.(HighWatermark|LeaderEpoch|CurrentVoters.LogEndOffset))`,
			`^RemoveRaftVoter.ErrorCode is VOTER_NOT_FOUND, and in Kafka INVALID_REQUEST`,
		),
	},
	{
		"ListConfigResources lists everything", "no loggers", "each broker's", "The log's level is a flag.", true, signs(`^ListConfigResources.ConfigResources\["1" 8\] is absent`),
	},
	{
		"DescribeTopicPartitions starts past a topic's last partition", "there is no next page", "there is one, for ever", "Paging should end.", true,
		signs(`^DescribeTopicPartitions.NextCursor is null.* Partition:2147483647`),
	},
	{
		"`max.decompressed.message.bytes` is described", "64 MiB", "2 GiB", "A few bytes could take that much memory.", true,
		signs(`Configs.Value\S*( \S+)?\["max.decompressed.message.bytes"\]`),
	},
	{
		"`min.insync.replicas` is described", "a default", "a setting of the cluster", "Kafka copies it into the metadata when it founds a cluster.", true,
		signs(`Configs.(Source|ConfigSynonyms|IsDefault)\S*( \S+)?\["min.insync.replicas"\]`),
	},
}
