package protocol

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

var partitionDemands = []demand{
	{api: kmsg.ApiVersions, public: true, none: ok, request: func(*stage) kmsg.Request { return apiVersions(0) }},
	{api: kmsg.SASLHandshake, first: 1, public: true, none: ok, request: func(*stage) kmsg.Request { return &kmsg.SASLHandshakeRequest{Mechanism: "OAUTHBEARER"} }},
	{api: kmsg.SASLAuthenticate, public: true, none: "ILLEGAL_SASL_STATE", request: func(*stage) kmsg.Request { return &kmsg.SASLAuthenticateRequest{} }},
	{api: kmsg.DescribeCluster, public: true, none: ok, request: func(*stage) kmsg.Request { return kmsg.NewPtrDescribeClusterRequest() }},

	ofOneTopic(kmsg.Produce, opWrite, func(s *stage) kmsg.Request { return s.topic.Produce(0, 0, batch("a").Bytes()) }).from(3),
	{
		api: kmsg.Produce, variant: "in a transaction", first: 3,
		request: func(s *stage) kmsg.Request {
			x := s.transact()
			b := batch("b").From(x.producer, x.epoch, x.sequence)
			b.Attributes = 0x10
			req := s.topic.Produce(0, 0, b.Bytes())
			req.TransactionID = &x.id
			return req
		},
		none:   noTransaction,
		tooFew: []trial{{rights{topic: ops{opAll}, transaction: allBut(opWrite)}, noTransaction}, {rights{topic: allBut(opWrite), transaction: ops{opAll}}, noTopic}},
		enough: []trial{{rights{topic: ops{opWrite}, transaction: ops{opWrite}}, ok}},
	},
	ofOneTopic(kmsg.Fetch, opRead, func(s *stage) kmsg.Request { return s.topic.Fetch(0, 0) }),
	{
		api: kmsg.Fetch, variant: "as a follower",
		request: func(s *stage) kmsg.Request {
			req := s.topic.Fetch(0, 0)
			if req.ReplicaID = 2; s.version >= 15 {
				req.ReplicaState.ID = 2
			}
			return req
		},
		none:   noTopic,
		tooFew: []trial{{rights{topic: ops{opAll}, cluster: allBut(opClusterAction)}, noTopic}},
		enough: []trial{{rights{cluster: ops{opClusterAction}}, outcome(kerr.NotLeaderForPartition.Message)}},
	},
	ofOneTopic(kmsg.ListOffsets, opDescribe, func(s *stage) kmsg.Request { return s.topic.ListOffsets(0, -1, 0) }),
	ofOneTopic(kmsg.Metadata, opDescribe, func(s *stage) kmsg.Request { return metadata(0, s.topic.Name) }),
	ofOneTopic(kmsg.Metadata, opDescribe, func(s *stage) kmsg.Request {
		return &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{TopicID: s.topic.ID}}}
	}).called("by id").from(12),
	ofOneTopic(kmsg.Metadata, opDescribe, func(s *stage) kmsg.Request {
		s.sought = s.topic.Name
		return &kmsg.MetadataRequest{}
	}).called("of all").hiding(),
	ofOneTopic(kmsg.Metadata, opDescribe, func(s *stage) kmsg.Request {
		s.topic.Name = newName()
		return &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &s.topic.Name}}}
	}).called("of a missing topic").from(4).granting("UNKNOWN_TOPIC_OR_PARTITION"),
	{
		// Only Odradek describes a topic that it has just created, so this one has a name that none can have.
		api: kmsg.Metadata, variant: "to create",
		request: func(s *stage) kmsg.Request {
			s.topic.Name = newName() + "?"
			return &kmsg.MetadataRequest{AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: &s.topic.Name}}}
		},
		none:   noTopic,
		tooFew: []trial{{rights{topic: allBut(opCreate), cluster: allBut(opCreate)}, noTopic}, {rights{topic: ops{opCreate}, cluster: ops{opCreate}}, noTopic}},
		enough: []trial{
			{rights{topic: ops{opDescribe, opCreate}}, "INVALID_TOPIC_EXCEPTION"},
			{rights{topic: ops{opDescribe}, cluster: ops{opCreate}}, "INVALID_TOPIC_EXCEPTION"},
		},
	},
	ofOneTopic(kmsg.DeleteRecords, opDelete, func(s *stage) kmsg.Request {
		return &kmsg.DeleteRecordsRequest{TimeoutMillis: 30_000, Topics: []kmsg.DeleteRecordsRequestTopic{{Topic: s.topic.Name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{}}}}}
	}),
	{
		api: kmsg.OffsetForLeaderEpoch,
		request: func(s *stage) kmsg.Request {
			return &kmsg.OffsetForLeaderEpochRequest{ReplicaID: -1, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{
				{Topic: s.topic.Name, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: -1}}},
			}}
		},
		none:   noTopic,
		tooFew: []trial{{rights{topic: allBut(opDescribe), cluster: allBut(opClusterAction)}, noTopic}},
		enough: []trial{{rights{topic: ops{opDescribe}}, ok}, {rights{cluster: ops{opClusterAction}}, ok}},
	},
	ofOneTopic(kmsg.DescribeProducers, opRead, func(s *stage) kmsg.Request {
		return &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: s.topic.Name, Partitions: []int32{0}}}}
	}),
	ofOneTopic(kmsg.DescribeTopicPartitions, opDescribe, func(s *stage) kmsg.Request {
		return &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 2000, Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: s.topic.Name}}}
	}),
	ofOneTopic(kmsg.DescribeTopicPartitions, opDescribe, func(s *stage) kmsg.Request {
		s.sought = s.topic.Name
		return &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 2000}
	}).called("of all").hiding(),
}

// ofGroupAndTopic is the row of an API that takes an operation on each.
func ofGroupAndTopic(api kmsg.Key, onGroup, onTopic kmsg.ACLOperation, withoutTopic outcome, request func(*stage) kmsg.Request) demand {
	return demand{
		api: api, request: request, none: noGroup,
		tooFew: []trial{{rights{group: allBut(onGroup), topic: ops{opAll}}, noGroup}, {rights{group: ops{opAll}, topic: allBut(onTopic)}, withoutTopic}},
		enough: []trial{{rights{group: ops{onGroup}, topic: ops{onTopic}}, ok}},
	}
}

func findCoordinator(kind int8, key string) kmsg.Request {
	return &kmsg.FindCoordinatorRequest{CoordinatorType: kind, CoordinatorKey: key, CoordinatorKeys: []string{key}}
}

var groupDemands = []demand{
	ofOneGroup(kmsg.FindCoordinator, opDescribe, func(s *stage) kmsg.Request { return findCoordinator(0, s.group) }),
	ofGroupAndTopic(kmsg.OffsetCommit, opRead, opRead, noTopic, func(s *stage) kmsg.Request { return commitOf(s.version, s.group, s.topic, 0) }),
	ofGroupAndTopic(kmsg.OffsetFetch, opDescribe, opDescribe, noTopic, func(s *stage) kmsg.Request {
		return &kmsg.OffsetFetchRequest{
			Group: s.group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: s.topic.Name, Partitions: []int32{0}}},
			Groups: []kmsg.OffsetFetchRequestGroup{{Group: s.group, MemberEpoch: -1, Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: s.topic.Name, TopicID: s.topic.ID, Partitions: []int32{0}}}}},
		}
	}),
	ofGroupAndTopic(kmsg.OffsetFetch, opDescribe, opDescribe, hidden, func(s *stage) kmsg.Request {
		req := commitOf(8, s.group, s.topic, 0)
		s.sought = newName() // the newest version has no names of topics
		req.Topics[0].Partitions[0].Metadata = &s.sought
		s.expectCode("a commit", s.commit(req), nil)
		return &kmsg.OffsetFetchRequest{Group: s.group, Groups: []kmsg.OffsetFetchRequestGroup{{Group: s.group, MemberEpoch: -1}}}
	}).called("of all").from(2),
	ofGroupAndTopic(kmsg.OffsetDelete, opDelete, opRead, noTopic, func(s *stage) kmsg.Request {
		s.commitOffset()
		return &kmsg.OffsetDeleteRequest{Group: s.group, Topics: []kmsg.OffsetDeleteRequestTopic{{Topic: s.topic.Name, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{}}}}}
	}),
	ofOneGroup(kmsg.JoinGroup, opRead, func(s *stage) kmsg.Request {
		return &kmsg.JoinGroupRequest{
			Group: s.group, InstanceID: new("static"), SessionTimeoutMillis: 30_000, RebalanceTimeoutMillis: 30_000,
			ProtocolType: "test", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "any"}},
		}
	}),
	ofOneGroup(kmsg.Heartbeat, opRead, func(s *stage) kmsg.Request {
		return &kmsg.HeartbeatRequest{Group: s.group, MemberID: "nobody"}
	}).granting("UNKNOWN_MEMBER_ID"),
	ofOneGroup(kmsg.LeaveGroup, opRead, func(s *stage) kmsg.Request {
		return &kmsg.LeaveGroupRequest{Group: s.group, MemberID: "nobody", Members: []kmsg.LeaveGroupRequestMember{{MemberID: "nobody"}}}
	}).granting("UNKNOWN_MEMBER_ID"),
	ofOneGroup(kmsg.SyncGroup, opRead, func(s *stage) kmsg.Request {
		return &kmsg.SyncGroupRequest{Group: s.group, MemberID: "nobody", ProtocolType: new("test"), Protocol: new("any")}
	}).granting("UNKNOWN_MEMBER_ID"),
	ofOneGroup(kmsg.DescribeGroups, opDescribe, func(s *stage) kmsg.Request {
		s.commitOffset()
		return &kmsg.DescribeGroupsRequest{Groups: []string{s.group}}
	}),
	{
		api: kmsg.ListGroups,
		request: func(s *stage) kmsg.Request {
			s.commitOffset()
			s.sought = s.group
			return &kmsg.ListGroupsRequest{}
		},
		none:   hidden,
		tooFew: []trial{{rights{group: allBut(opDescribe), cluster: allBut(opDescribe)}, hidden}},
		enough: []trial{{rights{group: ops{opDescribe}}, ok}, {rights{cluster: ops{opDescribe}}, ok}},
	},
	ofOneGroup(kmsg.DeleteGroups, opDelete, func(s *stage) kmsg.Request {
		s.commitOffset()
		return &kmsg.DeleteGroupsRequest{Groups: []string{s.group}}
	}),
	ofGroupAndTopic(kmsg.ConsumerGroupHeartbeat, opRead, opDescribe, noTopic, func(s *stage) kmsg.Request {
		return &s.consumer(s.group, s.topic).ConsumerGroupHeartbeatRequest
	}),
	ofGroupAndTopic(kmsg.ConsumerGroupDescribe, opDescribe, opDescribe, noTopic, func(s *stage) kmsg.Request {
		s.consumer(s.group, s.topic).await(1)
		return &kmsg.ConsumerGroupDescribeRequest{Groups: []string{s.group}}
	}),
}

var transactionDemands = []demand{
	ofOneTransaction(kmsg.FindCoordinator, opDescribe, func(s *stage) kmsg.Request { return findCoordinator(1, s.transaction) }).called("of a transaction").from(1),
	ofOneTransaction(kmsg.InitProducerID, opWrite, func(s *stage) kmsg.Request {
		s.transaction = s.transactor().id
		return &kmsg.InitProducerIDRequest{TransactionalID: &s.transaction, TransactionTimeoutMillis: 60_000, ProducerID: -1, ProducerEpoch: -1}
	}),
	{
		api: kmsg.InitProducerID, variant: "idempotent",
		request: func(*stage) kmsg.Request { return kmsg.NewPtrInitProducerIDRequest() },
		none:    noCluster,
		tooFew:  []trial{{rights{topic: allBut(opWrite), cluster: allBut(opIdempotentWrite), transaction: ops{opAll}}, noCluster}},
		enough:  []trial{{rights{topic: ops{opWrite}}, ok}, {rights{cluster: ops{opIdempotentWrite}}, ok}},
	},
	{
		api: kmsg.AddPartitionsToTxn, last: 3,
		request: func(s *stage) kmsg.Request {
			x := s.transact()
			return &kmsg.AddPartitionsToTxnRequest{
				TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch, Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: s.topic.Name, Partitions: []int32{1}}},
			}
		},
		none:   noTransaction,
		tooFew: []trial{{rights{transaction: allBut(opWrite), topic: ops{opAll}}, noTransaction}, {rights{transaction: ops{opAll}, topic: allBut(opWrite)}, noTopic}},
		enough: []trial{{rights{transaction: ops{opWrite}, topic: ops{opWrite}}, ok}},
	},
	ofTheCluster(kmsg.AddPartitionsToTxn, opClusterAction, func(s *stage) kmsg.Request {
		x := s.transact()
		return &kmsg.AddPartitionsToTxnRequest{Transactions: []kmsg.AddPartitionsToTxnRequestTransaction{{
			TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch, Topics: []kmsg.AddPartitionsToTxnRequestTransactionTopic{{Topic: s.topic.Name, Partitions: []int32{1}}},
		}}}
	}).called("as a broker").from(4),
	{
		api: kmsg.AddOffsetsToTxn,
		request: func(s *stage) kmsg.Request {
			x := s.transact()
			return &kmsg.AddOffsetsToTxnRequest{TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch, Group: s.group}
		},
		none:   noTransaction,
		tooFew: []trial{{rights{transaction: allBut(opWrite), group: ops{opAll}}, noTransaction}, {rights{transaction: ops{opAll}, group: allBut(opRead)}, noGroup}},
		enough: []trial{{rights{transaction: ops{opWrite}, group: ops{opRead}}, ok}},
	},
	ofOneTransaction(kmsg.EndTxn, opWrite, func(s *stage) kmsg.Request {
		x := s.transact()
		return &kmsg.EndTxnRequest{TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch, Commit: true}
	}),
	{
		api: kmsg.WriteTxnMarkers,
		request: func(s *stage) kmsg.Request {
			x := s.transact()
			return &kmsg.WriteTxnMarkersRequest{Markers: []kmsg.WriteTxnMarkersRequestMarker{{
				ProducerID: x.producer, ProducerEpoch: x.epoch, Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: s.topic.Name, Partitions: []int32{0}}},
			}}}
		},
		none:   noCluster,
		tooFew: []trial{{rights{cluster: allBut(opAlter, opClusterAction), topic: ops{opAll}, transaction: ops{opAll}}, noCluster}},
		enough: []trial{{rights{cluster: ops{opAlter}}, ok}, {rights{cluster: ops{opClusterAction}}, ok}},
	},
	{
		api: kmsg.TxnOffsetCommit,
		request: func(s *stage) kmsg.Request {
			x := s.transact()
			s.expectCode("a first offset", x.pledge(3, s.group, 0, -1, ""), nil)
			return &kmsg.TxnOffsetCommitRequest{
				TransactionalID: x.id, ProducerID: x.producer, ProducerEpoch: x.epoch, Group: s.group, Generation: -1,
				Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: s.topic.Name, TopicID: s.topic.ID, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{LeaderEpoch: -1}}}},
			}
		},
		none: noTransaction,
		tooFew: []trial{
			{rights{transaction: allBut(opWrite), group: ops{opAll}, topic: ops{opAll}}, noTransaction},
			{rights{transaction: ops{opAll}, group: allBut(opRead), topic: ops{opAll}}, noGroup},
			{rights{transaction: ops{opAll}, group: ops{opAll}, topic: allBut(opRead)}, noTopic},
		},
		enough: []trial{{rights{transaction: ops{opWrite}, group: ops{opRead}, topic: ops{opRead}}, ok}},
	},
	{
		api: kmsg.DescribeTransactions,
		request: func(s *stage) kmsg.Request {
			x := s.transact()
			s.sought = s.topic.Name
			return &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{x.id}}
		},
		none:   noTransaction,
		tooFew: []trial{{rights{transaction: allBut(opDescribe), topic: ops{opAll}}, noTransaction}, {rights{transaction: ops{opAll}, topic: allBut(opDescribe)}, hidden}},
		enough: []trial{{rights{transaction: ops{opDescribe}, topic: ops{opDescribe}}, ok}},
	},
	ofOneTransaction(kmsg.ListTransactions, opDescribe, func(s *stage) kmsg.Request {
		s.sought = s.transact().id
		return kmsg.NewPtrListTransactionsRequest()
	}).hiding(),
}

const ofGroup = kmsg.ConfigResourceTypeGroupConfig

// configDemands are the rows of an API for settings: of a topic, a group and a broker.
func configDemands(api kmsg.Key, op kmsg.ACLOperation, request func(kind kmsg.ConfigResourceType, name string) kmsg.Request) []demand {
	return []demand{
		ofOneTopic(api, op, func(s *stage) kmsg.Request { return request(ofTopic, s.topic.Name) }).called("of a topic"),
		ofOneGroup(api, op, func(s *stage) kmsg.Request { return request(ofGroup, s.group) }).called("of a group"),
		ofTheCluster(api, op, func(*stage) kmsg.Request { return request(ofBroker, "1") }).called("of a broker"),
	}
}

var settingDemands = [][]demand{
	configDemands(kmsg.DescribeConfigs, opDescribeConfigs, func(kind kmsg.ConfigResourceType, name string) kmsg.Request {
		return &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kind, ResourceName: name}}}
	}),
	configDemands(kmsg.AlterConfigs, opAlterConfigs, func(kind kmsg.ConfigResourceType, name string) kmsg.Request {
		return &kmsg.AlterConfigsRequest{Resources: []kmsg.AlterConfigsRequestResource{{ResourceType: kind, ResourceName: name}}}
	}),
	configDemands(kmsg.IncrementalAlterConfigs, opAlterConfigs, func(kind kmsg.ConfigResourceType, name string) kmsg.Request {
		return &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{ResourceType: kind, ResourceName: name}}}
	}),
}

func createMissing(s *stage) kmsg.Request {
	s.topic.Name = newName()
	return rawclient.CreateTopics(0, rawclient.NewTopic(s.topic.Name, 1))
}

// deletion is the row for a topic that is there.
func deletion(request func(*stage) kmsg.Request) demand {
	return demand{
		api: kmsg.DeleteTopics, request: request, none: noTopic,
		tooFew: []trial{{rights{topic: allBut(opDelete), cluster: allBut(opDelete)}, noTopic}},
		enough: []trial{{rights{topic: ops{opDelete}}, ok}, {rights{cluster: ops{opDelete}}, ok}},
	}
}

var adminDemands = []demand{
	{
		api: kmsg.CreateTopics, last: 4, request: createMissing, none: noTopic,
		tooFew: []trial{{rights{topic: allBut(opCreate), cluster: allBut(opCreate)}, noTopic}},
		enough: []trial{{rights{topic: ops{opCreate}}, ok}, {rights{cluster: ops{opCreate}}, ok}},
	},
	{
		// Without DescribeConfigs the topic is created, and the error stands in place of its settings.
		api: kmsg.CreateTopics, variant: "with its settings", first: 5, none: noTopic,
		request: func(s *stage) kmsg.Request {
			req := createMissing(s).(*kmsg.CreateTopicsRequest)
			req.ValidateOnly = true
			return req
		},
		tooFew: []trial{{rights{topic: allBut(opCreate)}, noTopic}, {rights{topic: allBut(opDescribeConfigs), cluster: ops{opAll}}, noTopic}},
		enough: []trial{{rights{topic: ops{opCreate, opDescribeConfigs}}, ok}},
	},
	deletion(func(s *stage) kmsg.Request { return deleteTopics(s.version, s.topic.Name) }),
	deletion(func(s *stage) kmsg.Request {
		return &kmsg.DeleteTopicsRequest{TimeoutMillis: 30_000, Topics: []kmsg.DeleteTopicsRequestTopic{{TopicID: s.topic.ID}}}
	}).called("by id").from(6),
	ofOneTopic(kmsg.DeleteTopics, opDescribe, func(s *stage) kmsg.Request {
		s.topic.Name = newName()
		return deleteTopics(s.version, s.topic.Name)
	}).called("that is missing").granting("UNKNOWN_TOPIC_OR_PARTITION"),
	ofOneTopic(kmsg.CreatePartitions, opAlter, func(s *stage) kmsg.Request {
		return &kmsg.CreatePartitionsRequest{TimeoutMillis: 30_000, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: s.topic.Name, Count: 2}}}
	}),
	ofTheCluster(kmsg.ListConfigResources, opDescribeConfigs, func(*stage) kmsg.Request { return &kmsg.ListConfigResourcesRequest{} }),
	ofTheCluster(kmsg.DescribeLogDirs, opDescribe, func(*stage) kmsg.Request { return &kmsg.DescribeLogDirsRequest{} }).from(3),
	ofTheCluster(kmsg.DescribeLogDirs, opDescribe, func(s *stage) kmsg.Request {
		s.sought = s.topic.Name
		return &kmsg.DescribeLogDirsRequest{}
	}).called("with no place for an error").upTo(2).hiding(),
	ofTheCluster(kmsg.ElectLeaders, opAlter, func(s *stage) kmsg.Request {
		return &kmsg.ElectLeadersRequest{TimeoutMillis: 30_000, Topics: []kmsg.ElectLeadersRequestTopic{{Topic: s.topic.Name, Partitions: []int32{0}}}}
	}).granting("ELECTION_NOT_NEEDED"),
	ofTheCluster(kmsg.AlterPartitionAssignments, opAlter, func(s *stage) kmsg.Request {
		return &kmsg.AlterPartitionAssignmentsRequest{TimeoutMillis: 30_000, AllowReplicationFactorChange: true, Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
			{Topic: s.topic.Name, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: []int32{1}}}},
		}}
	}),
	ofTheCluster(kmsg.ListPartitionReassignments, opDescribe, func(*stage) kmsg.Request { return kmsg.NewPtrListPartitionReassignmentsRequest() }),
	ofTheCluster(kmsg.DescribeQuorum, opDescribe, func(*stage) kmsg.Request {
		return &kmsg.DescribeQuorumRequest{Topics: []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}}}}
	}),
	ofTheCluster(kmsg.UpdateFeatures, opAlter, func(*stage) kmsg.Request {
		return &kmsg.UpdateFeaturesRequest{TimeoutMillis: 10_000, FeatureUpdates: []kmsg.UpdateFeaturesRequestFeatureUpdate{{Feature: "no.such", MaxVersionLevel: 1, UpgradeType: 1}}}
	}).answered("INVALID_UPDATE_VERSION"),
	ofTheCluster(kmsg.UnregisterBroker, opAlter, func(*stage) kmsg.Request { return &kmsg.UnregisterBrokerRequest{BrokerID: 99} }).answered("BROKER_ID_NOT_REGISTERED"),
	ofTheCluster(kmsg.AddRaftVoter, opAlter, func(*stage) kmsg.Request {
		return &kmsg.AddRaftVoterRequest{ClusterID: new("another"), TimeoutMillis: 10_000, VoterID: 99, AckWhenCommitted: true}
	}).answered("INCONSISTENT_CLUSTER_ID"),
	ofTheCluster(kmsg.RemoveRaftVoter, opAlter, func(*stage) kmsg.Request {
		return &kmsg.RemoveRaftVoterRequest{ClusterID: new("another"), VoterID: 99}
	}).answered("INCONSISTENT_CLUSTER_ID"),

	ofTheCluster(kmsg.DescribeACLs, opDescribe, func(*stage) kmsg.Request { return describeACLs(ofUser(newName())) }),
	ofTheCluster(kmsg.CreateACLs, opAlter, func(s *stage) kmsg.Request {
		return &kmsg.CreateACLsRequest{Creations: []binding{allow(newName(), opRead, kmsg.ACLResourceTypeTopic, s.topic.Name)}}
	}),
	ofTheCluster(kmsg.DeleteACLs, opAlter, func(*stage) kmsg.Request { return &kmsg.DeleteACLsRequest{Filters: []aclFilter{ofUser(newName())}} }),
	ofTheCluster(kmsg.DescribeClientQuotas, opDescribeConfigs, func(*stage) kmsg.Request { return &kmsg.DescribeClientQuotasRequest{} }),
	ofTheCluster(kmsg.AlterClientQuotas, opAlterConfigs, func(*stage) kmsg.Request { return alterQuota(entityOf("user", newName()), rate(produceRate, 1000)) }),
	ofTheCluster(kmsg.DescribeUserSCRAMCredentials, opDescribe, func(*stage) kmsg.Request {
		// Kafka fails to make the refusal of a list that is null, and does not answer.
		return &kmsg.DescribeUserSCRAMCredentialsRequest{Users: []kmsg.DescribeUserSCRAMCredentialsRequestUser{}}
	}),
	ofTheCluster(kmsg.AlterUserSCRAMCredentials, opAlter, func(*stage) kmsg.Request {
		return &kmsg.AlterUserSCRAMCredentialsRequest{Upsertions: []upsertion{credential(newName(), sha512, "secret")}}
	}),
}
