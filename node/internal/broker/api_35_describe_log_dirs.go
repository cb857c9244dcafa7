package broker

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
)

// A sizeErrand asks a shard for the sizes of all its replicas.
type sizeErrand struct {
	errand
	sizes []replicaSize
}

func (*sizeErrand) Subject() string { return "sizes" }

type replicaSize struct {
	datadir.Found
	bytes int64
}

func (s *shard) measure(e *sizeErrand) {
	for _, p := range s.sortedPartitions() {
		if p.unavailable == nil {
			e.sizes = append(e.sizes, replicaSize{p.place, p.replica.SizeBytes()})
		}
	}
	s.env.Mail.Send(e.from, e)
}

type logDirsCall struct {
	request *kmsg.DescribeLogDirsRequest
	errands []sizeErrand
}

func (c *connection) describeLogDirs(req *kmsg.DescribeLogDirsRequest) {
	call := &logDirsCall{req, make([]sizeErrand, len(c.broker.shards))}
	for shard := range call.errands {
		call.errands[shard].errand = errand{c.env.Mail.Self(), c.image()}
		c.dispatch(shard, &call.errands[shard])
	}
	c.await(call)
}

// sizes returns those that were asked for, by topic and partition.
func (call *logDirsCall) sizes() (sizes []replicaSize) {
	asked := kafka.PartitionSet{}
	for _, t := range call.request.Topics {
		asked.Add(t.Topic, t.Partitions)
	}
	for _, e := range call.errands {
		for _, size := range e.sizes {
			if call.request.Topics == nil || asked[size.Topic][size.Partition] {
				sizes = append(sizes, size)
			}
		}
	}
	slices.SortFunc(sizes, func(a, b replicaSize) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return sizes
}

func (call *logDirsCall) finish(c *connection) {
	resp, sizes := kmsg.NewPtrDescribeLogDirsResponse(), call.sizes()
	for _, path := range c.broker.settings.LogDirs {
		dir := kmsg.NewDescribeLogDirsResponseDir()
		dir.Dir = path
		for _, size := range sizes {
			if size.LogDir != path {
				continue
			}
			if n := len(dir.Topics); n == 0 || dir.Topics[n-1].Topic != size.Topic {
				dir.Topics = append(dir.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: size.Topic})
			}
			t := &dir.Topics[len(dir.Topics)-1]
			t.Partitions = append(t.Partitions, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: size.Partition, Size: size.bytes})
		}
		resp.Dirs = append(resp.Dirs, dir)
	}
	c.reply(resp)
}
