package replica

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/kafka"
)

// encode returns the producers as the recovery point holds them, in the order
// of their ids. The version of that file covers this format too.
func (ps producers) encode() []byte {
	var data []byte
	for _, id := range ps.ids() {
		p := ps[id]
		data = kbin.AppendInt64(data, int64(id))
		data = kbin.AppendInt16(data, int16(p.epoch))
		data = kbin.AppendInt64(data, p.lastSeenMs)
		data = kbin.AppendInt8(data, int8(len(p.batches)))
		for _, sent := range p.batches {
			data = kbin.AppendInt32(data, sent.firstSequence)
			data = kbin.AppendInt32(data, sent.lastSequence)
			data = kbin.AppendInt64(data, int64(sent.result.BaseOffset))
			data = kbin.AppendInt64(data, int64(sent.result.EndOffset))
			data = kbin.AppendInt64(data, sent.result.LogAppendTime)
		}
	}
	return data
}

func decodeProducers(data []byte) (producers, error) {
	var ps producers
	for r := (kbin.Reader{Src: data}); len(r.Src) > 0; {
		id := kafka.ProducerID(r.Int64())
		p := &producer{epoch: kafka.ProducerEpoch(r.Int16()), lastSeenMs: r.Int64()}
		for range r.Int8() {
			p.batches = append(p.batches, sentBatch{
				firstSequence: r.Int32(),
				lastSequence:  r.Int32(),
				result:        Appended{BaseOffset: kafka.Offset(r.Int64()), EndOffset: kafka.Offset(r.Int64()), LogAppendTime: r.Int64()},
			})
		}
		if !r.Ok() || id < 0 || len(p.batches) == 0 || len(p.batches) > rememberedBatches {
			return nil, errors.New("the producers' state is malformed")
		}
		ps.put(id, p)
	}
	return ps, nil
}
