package rig

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// awaitPatience bounds the wait for a cluster to settle. It judges no speed.
const awaitPatience = 90 * time.Second

// Await repeats a check until it passes, or returns its last error after a long time.
func Await(check func() error) error {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil {
			return nil
		} else if time.Since(began) > awaitPatience {
			return fmt.Errorf("still after %v: %w", awaitPatience, err)
		}
	}
}

// askAll waits until check passes at each broker that runs and is not paused.
func (c *Cluster) askAll(check func(*rawclient.Conn) error) error {
	return Await(func() error {
		for _, b := range c.Brokers {
			if b.process == nil || b.paused {
				continue
			}
			conn, err := rawclient.Dial(b.Address)
			if err == nil {
				err = errors.Join(check(conn), conn.Close())
			}
			if err != nil {
				return fmt.Errorf("broker %d: %w", b.ID, err)
			}
		}
		return nil
	})
}

// Node returns the node with an id, or nil.
func (c *Cluster) Node(id int32) *Broker {
	if i := slices.IndexFunc(c.Nodes, func(b *Broker) bool { return b.ID == id }); i >= 0 {
		return c.Nodes[i]
	}
	return nil
}

// AwaitInSync waits until all brokers say that each partition of a topic has
// exactly those replicas in sync that run and are not paused. It returns the
// leaders, by partition.
func (c *Cluster) AwaitInSync(topic rawclient.Topic) (leaders []*Broker, err error) {
	err = c.askAll(func(conn *rawclient.Conn) error {
		partitions, err := conn.Partitions(topic)
		leaders = nil
		for _, p := range partitions {
			wrong := func(id int32) bool {
				return slices.Contains(p.ISR, id) != (c.Node(id).process != nil && !c.Node(id).paused)
			}
			if !slices.Contains(p.ISR, p.Leader) || slices.ContainsFunc(p.Replicas, wrong) {
				return fmt.Errorf("%s-%d has the leader %d and the ISR %v", topic.Name, p.Partition, p.Leader, p.ISR)
			}
			leaders = append(leaders, c.Node(p.Leader))
		}
		return err
	})
	return leaders, err
}

// AwaitQuorum waits until every controller is a voter that has all committed
// metadata, and returns the active one. On ZooKeeper, it waits until all brokers
// name the one that /controller names, and that runs.
func (c *Cluster) AwaitQuorum() (active *Broker, err error) {
	if c.layout.Ensemble != nil {
		return c.awaitElected()
	}
	err = c.askAll(func(conn *rawclient.Conn) error {
		quorum, err := conn.Quorum()
		if err != nil {
			return err
		}
		behind := func(voter kmsg.DescribeQuorumResponseTopicPartitionReplicaState) bool {
			return voter.LogEndOffset < quorum.HighWatermark
		}
		if active = c.Node(quorum.LeaderID); active == nil || len(quorum.CurrentVoters) != len(c.Controllers) || slices.ContainsFunc(quorum.CurrentVoters, behind) {
			return fmt.Errorf("the quorum is %+v", quorum)
		}
		return nil
	})
	return active, err
}

func (c *Cluster) awaitElected() (active *Broker, err error) {
	err = c.askAll(func(conn *rawclient.Conn) error {
		var elected struct{ BrokerID int32 }
		if err := c.layout.Ensemble.ReadJSON(c.layout.Chroot+"/controller", &elected); err != nil {
			return err
		}
		resp, err := rawclient.Call[*kmsg.MetadataResponse](conn, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{}})
		if active = c.Node(elected.BrokerID); err == nil && (resp.ControllerID != active.ID || active.process == nil || active.paused) {
			return fmt.Errorf("it names %d as the controller, and ZooKeeper %d", resp.ControllerID, active.ID)
		}
		return err
	})
	return active, err
}

// Create creates a topic with a replica on every broker, and waits until its
// leaders, which it returns, serve it. Partition 0 prefers the first broker,
// partition 1 the second, and so on. Settings are names and values in turn.
func (c *Cluster) Create(name string, partitions int, settings ...string) (rawclient.Topic, []*Broker, error) {
	spec := rawclient.NewTopic(name, -1, settings...)
	spec.ReplicationFactor = -1
	for p := range partitions {
		assignment := kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(p)}
		for i := range c.Brokers {
			assignment.Replicas = append(assignment.Replicas, c.Brokers[(p+i)%len(c.Brokers)].ID)
		}
		spec.ReplicaAssignment = append(spec.ReplicaAssignment, assignment)
	}
	conn, err := rawclient.Dial(c.Brokers[0].Address)
	if err != nil {
		return rawclient.Topic{}, nil, err
	}
	topic, err := conn.Submit(spec)
	if err := errors.Join(err, conn.Close()); err != nil {
		return topic, nil, err
	}
	leaders, err := c.AwaitInSync(topic)
	for p, leader := range leaders {
		if err == nil {
			if conn, err = rawclient.Dial(leader.Address); err == nil {
				err = errors.Join(conn.AwaitLeading(topic, int32(p)), conn.Close())
			}
		}
	}
	return topic, leaders, err
}
