package replica

import (
	"errors"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
)

// A record begins with a producer's id, or with one of these. So without transactions
// the format is that of version 3, and an origin suits the nodes of that release too.
const (
	markersRecord     = -1 // of the producer before it
	transactionRecord = -2 // only in an origin
)

// encode returns the producers as the recovery point holds them, in the order
// of their ids. The version of that file covers this format too.
func (ps producers) encode() []byte {
	var data []byte
	for _, id := range ps.ids() {
		p := ps[id]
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
		data = p.appendMarkers(data)
	}
	return data
}

func (p *producer) appendMarkers(data []byte) []byte {
	if len(p.markers) == 0 {
		return data
	}
	data = kbin.AppendInt64(data, markersRecord)
	data = kbin.AppendInt64(data, int64(p.markedSince))
	data = kbin.AppendInt8(data, int8(len(p.markers)))
	for _, sent := range p.markers {
		data = kbin.AppendInt64(data, int64(sent.offset))
		data = kbin.AppendInt16(data, int16(sent.epoch))
		data = kbin.AppendInt32(data, int32(sent.coordinatorEpoch))
	}
	return data
}

func (p *producer) readMarkers(r *kbin.Reader) {
	if takeRecord(r, markersRecord) {
		p.markedSince = kafka.Offset(r.Int64())
		for range r.Int8() {
			p.markers = append(p.markers, sentMarker{kafka.Offset(r.Int64()), kafka.ProducerEpoch(r.Int16()), kafka.LeaderEpoch(r.Int32())})
		}
	}
}

func misplaced(m sentMarker) bool { return m.offset < 0 || m.offset == math.MaxInt64 }

// takeRecord steps into the next record if it is of this kind.
func takeRecord(r *kbin.Reader, kind int64) bool {
	ahead := *r
	if ahead.Int64() != kind {
		return false
	}
	*r = ahead
	return true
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
		if p.readMarkers(&r); !r.Ok() || id < 0 || p.empty() || len(p.batches) > keptBatches || len(p.markers) > keptMarkers || slices.ContainsFunc(p.markers, misplaced) {
			return nil, errors.New("the producers' state is malformed")
		}
		ps.put(id, p)
	}
	return ps, nil
}
