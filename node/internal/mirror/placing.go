package mirror

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
)

// Where offsets are kept, no transaction can hold the records, as its marker would take an offset.
// The target's log is then its own bookmark: it takes a batch only where it ends.

const (
	// maxPlacing is about the most batches of a lane that wait for their answers.
	maxPlacing = 64
	// maxGap is what 4,096 empty batches cover, each of which takes a segment.
	maxGap = 1 << 43
)

func (l *lane) resumePlacing() {
	l.target.use().ListOffset(l.to, client.Latest, inThisLife(l, func(end int64) {
		if end > l.checkpoint.Next {
			l.rest(refusef("somebody else has written to %s at %s, so %s", l.to.Topic, l.target.alias, recopy))
			return
		}
		l.copied = end
		l.read(end, l.checkpoint.Epoch)
	}))
}

func (l *lane) checkGap() (ok bool) {
	gapEnd := l.next
	if len(l.queue) > 0 {
		gapEnd = l.queue[0].Offset
	}
	if ok = gapEnd-l.taken <= maxGap; !ok {
		l.rest(refusef("the source has no record from offset %d to %d, and a gap that is kept has at most 2^43 offsets", l.taken, gapEnd))
	}
	return ok
}

// placeAll follows the commit of a load's checkpoint.
func (k *load) placeAll() {
	for _, b := range k.batches {
		if k.life != k.takenIn {
			k.buffered -= b.bytes
			continue
		}
		k.placing++
		if err := k.target.use().Place(k.to, b.from, b.to, b.records, func(ack client.Ack) { k.placed(b, ack.Err) }); err != nil {
			k.placed(b, err)
		}
	}
}

func (k *load) placed(b *batch, err error) {
	if k.placing--; err == nil {
		k.delivered(b)
		k.offer()
		return
	}
	if k.buffered -= b.bytes; k.life != k.takenIn {
		return
	}
	if k.doubt(b, err) {
		err = errAgain
	} else if !isDenial(err) {
		err = passing{err} // a leader may not have heard of the topic's setting yet, and the survey sees if that is gone
	}
	k.rest(k.target.blame("writing", err))
}

// passing hides what kind of error one is.
type passing struct{ error }

// trim has a copy begin where its source did, which also frees the batches that have led there.
func (l *lane) trim(to *listed, done func(error)) {
	origin := l.checkpoint.Origin
	leader, led := l.target.brokers[to.partitions[l.to.Index].Leader]
	if l.trimmed = l.trimmed || origin == 0 && l.copied > 0 || !l.topic.link.KeepsOffsets; l.trimmed || origin == 0 || l.copied < origin || !led {
		done(nil)
		return
	}
	request := &kmsg.DeleteRecordsRequest{TimeoutMillis: int32(l.target.timeout.Milliseconds() / 2), Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: l.to.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: l.to.Index, Offset: origin}}},
	}}
	ask(l.target, leader, request, done, func(response *kmsg.DeleteRecordsResponse) (err error) {
		for _, t := range response.Topics {
			for _, row := range t.Partitions {
				err = cmp.Or(err, verdict(row.ErrorCode, nil))
			}
		}
		l.trimmed = err == nil
		return explain(err, "Delete on the topic, to have it start where its source does")
	})
}
