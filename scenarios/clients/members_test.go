//go:build peers

package clients

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// A member reads orders in a group until ctx ends, prints each value on a line, and commits as it goes.
type member func(ctx context.Context, address, group string, out io.Writer) error

// Classic members ask for this session, and the brokers give it to the others.
const (
	memberSession   = 4 * time.Second
	memberHeartbeat = 500 * time.Millisecond
	classicTimeouts = "session.timeout.ms=4000 heartbeat.interval.ms=500"
)

// program is a member that is killed at the end.
func program(command func(args ...string) *exec.Cmd, settings string) member {
	return func(ctx context.Context, address, group string, out io.Writer) error {
		return rig.RunUntil(ctx, command(append([]string{address, group}, strings.Fields(settings)...)...), out)
	}
}

func javaMember(settings string) member {
	return program(func(args ...string) *exec.Cmd { return rig.Java("testdata/Member.java", args...) }, settings)
}

func pythonMember(packages rig.Peer, script, settings string) member {
	return program(func(args ...string) *exec.Cmd { return rig.Python(packages, "testdata/"+script, args...) }, settings)
}

func kafkaJSMember() member {
	return program(func(args ...string) *exec.Cmd { return rig.NodeJS("testdata/member.js", args...) }, "")
}

func franzMember(options ...kgo.Opt) member {
	return func(ctx context.Context, address, group string, out io.Writer) error {
		client, err := kgo.NewClient(append([]kgo.Opt{
			kgo.SeedBrokers(strings.Split(address, ",")...), kgo.ConsumerGroup(group), kgo.ConsumeTopics("orders"), kgo.MetadataMinAge(100 * time.Millisecond),
			kgo.SessionTimeout(memberSession), kgo.HeartbeatInterval(memberHeartbeat), kgo.AutoCommitInterval(200 * time.Millisecond),
		}, options...)...)
		if err != nil {
			return err
		}
		defer client.Close()
		for ctx.Err() == nil {
			client.PollFetches(ctx).EachRecord(func(r *kgo.Record) { fmt.Fprintf(out, "%s\n", r.Value) })
		}
		return nil
	}
}

func saramaMember(version sarama.KafkaVersion) member {
	return func(ctx context.Context, address, group string, out io.Writer) error {
		config := sarama.NewConfig()
		config.Version, config.Consumer.Offsets.Initial, config.Consumer.Offsets.AutoCommit.Interval = version, sarama.OffsetOldest, 200*time.Millisecond
		config.Consumer.Group.Session.Timeout, config.Consumer.Group.Heartbeat.Interval = memberSession, memberHeartbeat
		consumer, err := sarama.NewConsumerGroup(strings.Split(address, ","), group, config)
		if err != nil {
			return err
		}
		for ctx.Err() == nil { // each call lasts one generation, or until an error that the next gets over
			if consumer.Consume(ctx, []string{"orders"}, printer{out}) != nil {
				time.Sleep(100 * time.Millisecond)
			}
		}
		if err := consumer.Close(); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	}
}

type printer struct{ out io.Writer }

func (printer) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (printer) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (p printer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		fmt.Fprintf(p.out, "%s\n", message.Value)
		session.MarkMessage(message, "")
	}
	return nil
}
