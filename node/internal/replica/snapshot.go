package replica

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
)

// encode returns the producers as the recovery point holds them, in the order
// of their ids. The version of that file covers this format too.
func (ps producers) encode() []byte {
	var data []byte
	for _, id := range ps.ids() {
		p := ps[id]
		if len(p.batches) == 0 {
			continue
		}
		data = kbin.AppendInt64(data, int64(id))
		data = kbin.AppendInt64(data, int64(p.since))
		data = kbin.AppendInt64(data, p.lastSeenMs)
		data = kbin.AppendInt8(data, int8(len(p.batches)))
		for _, sent := range p.batches {
			data = kbin.AppendInt16(data, int16(sent.epoch))
			data = kbin.AppendInt32(data, sent.firstSequence)
			data = kbin.AppendInt32(data, sent.lastSequence)
			data = kbin.AppendInt64(data, int64(sent.result.BaseOffset))
			data = kbin.AppendInt64(data, int64(sent.result.EndOffset))
			data = kbin.AppendInt64(data, sent.result.LogAppendTime)
		}
	}
	return data
}

func decodeProducers(state log.State) (producers, error) {
	var ps producers
	for r := (kbin.Reader{Src: state.Data}); len(r.Src) > 0; {
		id := kafka.ProducerID(r.Int64())
		p := new(producer)
		var epoch int16
		if state.Version < 2 {
			epoch = r.Int16()
		} else {
			p.since = kafka.Offset(r.Int64())
		}
		p.lastSeenMs = r.Int64()
		for range r.Int8() {
			if state.Version >= 2 {
				epoch = r.Int16()
			}
			p.batches = append(p.batches, sentBatch{
				epoch:         kafka.ProducerEpoch(epoch),
				firstSequence: r.Int32(),
				lastSequence:  r.Int32(),
				result:        Appended{BaseOffset: kafka.Offset(r.Int64()), EndOffset: kafka.Offset(r.Int64()), LogAppendTime: r.Int64()},
			})
		}
		if !r.Ok() || id < 0 || len(p.batches) == 0 || len(p.batches) > keptBatches {
			return nil, errors.New("the producers' state is malformed")
		}
		ps.put(id, p)
	}
	return ps, nil
}
