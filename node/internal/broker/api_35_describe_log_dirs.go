package broker

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/health"
	"odradek/node/internal/kafka"
	"odradek/node/internal/space"
	"odradek/node/internal/vitals"
)

type logDirsCall struct {
	request  *kmsg.DescribeLogDirsRequest
	censuses []*vitals.Census
	inquiry  *vitals.Inquiry // if the client wants the vitals
}

func (c *connection) describeLogDirs(req *kmsg.DescribeLogDirsRequest) {
	call := &logDirsCall{request: req}
	for shard := range c.broker.shards {
		call.censuses = append(call.censuses, &vitals.Census{From: c.env.Mail.Self()})
		c.dispatch(shard, call.censuses[shard])
	}
	if health.Wanted(req) {
		call.inquiry = &vitals.Inquiry{From: c.env.Mail.Self()}
		c.away++
		c.env.Mail.Send(c.broker.monitor, call.inquiry)
	}
	c.await(call)
}

// asked returns those of the replicas that the request names, by topic and partition.
func (call *logDirsCall) asked(replicas []vitals.Replica) []vitals.Replica {
	asked := kafka.PartitionSet{}
	for _, t := range call.request.Topics {
		asked.Add(t.Topic, t.Partitions)
	}
	replicas = slices.DeleteFunc(replicas, func(r vitals.Replica) bool { return call.request.Topics != nil && !asked[r.Topic][r.Partition] })
	slices.SortFunc(replicas, func(a, b vitals.Replica) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return replicas
}

func (call *logDirsCall) finish(c *connection) {
	resp, sum := kmsg.NewPtrDescribeLogDirsResponse(), vitals.Sum(call.censuses)
	if i := call.inquiry; i != nil {
		i.FullDirs, i.Damaged = sum.FullDirs, sum.Damaged()
		i.AddTo(resp)
	}
	replicas := call.asked(sum.Replicas)
	for _, path := range c.broker.settings.LogDirs {
		dir := kmsg.NewDescribeLogDirsResponseDir()
		if dir.Dir = path; slices.Contains(sum.FailedDirs, path) {
			dir.ErrorCode = int16(kafka.StorageError)
		} else if s := space.Measure(c.env.Disk, path); s.TotalBytes > 0 {
			dir.TotalBytes, dir.UsableBytes = s.TotalBytes, s.FreeBytes
		}
		for _, r := range replicas {
			if r.Dir != path {
				continue
			}
			if n := len(dir.Topics); n == 0 || dir.Topics[n-1].Topic != r.Topic {
				dir.Topics = append(dir.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: r.Topic})
			}
			t := &dir.Topics[len(dir.Topics)-1]
			t.Partitions = append(t.Partitions, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: r.Partition, Size: r.SizeBytes})
		}
		resp.Dirs = append(resp.Dirs, dir)
	}
	c.reply(resp)
}
