package workload

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
)

// The first versions that carry leader epochs (KIP-320).
const (
	metadataWithEpochs = 7
	fetchWithEpochs    = 9
)

// seekBack is the furthest that a fetcher goes back.
const seekBack = 20

type fetcher struct {
	*agent
	settings plan.Fetcher
	readers  []*reader
	dropped  *reader // out of the session until the next act
}

func (l *Workload) startFetcher(name string, settings plan.Fetcher) {
	f := &fetcher{settings: settings}
	f.agent = l.newAgent(name, settings.Client, client.Options{
		FetchMaxWait: settings.Wait, FetchMinBytes: int32(settings.MinBytes), FetchMaxBytes: int32(settings.MaxBytes),
		FetchPartitionMaxBytes: int32(settings.PartitionBytes), NoFetchSessions: !settings.Sessions, Rack: settings.Rack, ReadCommitted: settings.Committed,
	}, f)
}

func (f *fetcher) act() {
	for _, p := range f.steady[len(f.readers):] {
		r := f.newReader(p, nil)
		r.blind, f.readers = !f.knowsEpochs(), append(f.readers, r)
	}
	if f.dropped != nil {
		f.dropped.seek(f.dropped.position)
		f.dropped = nil
	}
	if f.winding || len(f.readers) == 0 {
		return
	}
	switch r := f.readers[f.random.IntN(len(f.readers))]; f.random.IntN(6) {
	case 0:
		r.seek(max(0, r.position-f.random.Int64N(seekBack)))
	case 1:
		f.client.StopFetching(r.partition)
		f.dropped = r
	default:
		f.askForEnd(r.partition, func(int64, error) {})
	}
}

func (f *fetcher) waiting() string {
	if f.ends == nil {
		return ""
	}
	for i, p := range f.steady {
		mayStick := f.settings.Committed && f.oracle.MayHang(p)
		if i >= len(f.readers) || f.readers[i].position < f.ends[p] && !mayStick || f.readers[i].position > f.oracle.End(p) {
			return "the end of " + f.Partition(p).Name
		}
		// A log that lost its tail can grow back to just where the fetcher is, which has yet to hear of it.
		if view := f.readers[i].view; f.knowsEpochs() && len(view) > 0 && f.oracle.Replaced(p, view[len(view)-1]) {
			return fmt.Sprintf("word that %s lost offset %d", f.Partition(p).Name, view[len(view)-1].Offset)
		}
	}
	return ""
}

func (f *fetcher) knowsEpochs() bool {
	below := func(key kmsg.Key, version int16) bool {
		capped, ok := f.settings.Versions[key]
		return ok && capped < version
	}
	return !below(kmsg.Metadata, metadataWithEpochs) && !below(kmsg.Fetch, fetchWithEpochs)
}

// checkViews holds a fetcher that knows leader epochs to its promise: it has
// noticed every loss, so all that it believes is in the log.
func (f *fetcher) checkViews() error {
	if !f.knowsEpochs() {
		return nil
	}
	for _, r := range f.readers {
		for _, record := range r.view {
			if log := r.history.Log; record.Offset >= int64(len(log)) || log[record.Offset] != oracle.Identity(record) {
				return fmt.Errorf("%s never learned that %s lost %.40q at offset %d", f.host.Name, r.history.Name, oracle.Identity(record), record.Offset)
			}
		}
	}
	return nil
}

// CheckViews compares what the fetchers believe with the final logs.
func (l *Workload) CheckViews() {
	for _, a := range l.agents {
		if f, ok := a.role.(*fetcher); ok {
			if err := f.checkViews(); err != nil {
				l.world.Fail("unnoticed-loss", "%v", err)
			}
		}
	}
}
