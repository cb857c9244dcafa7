package log

import (
	"sort"

	"odradek/node/internal/kafka"
)

// epochs says where each leader epoch starts (KIP-101). Both fields rise strictly.
type epochs []epochStart

type epochStart struct {
	Epoch kafka.LeaderEpoch
	Start kafka.Offset
}

func (e epochs) latest() kafka.LeaderEpoch {
	if len(e) == 0 {
		return kafka.NoLeaderEpoch
	}
	return e[len(e)-1].Epoch
}

// begin notes an epoch if it is new. It replaces one that wrote nothing.
func (e *epochs) begin(epoch kafka.LeaderEpoch, start kafka.Offset) {
	if epoch <= e.latest() {
		return
	}
	if n := len(*e); n > 0 && (*e)[n-1].Start == start {
		*e = (*e)[:n-1]
	}
	*e = append(*e, epochStart{epoch, start})
}

// forget drops the epochs that have no batch before an offset.
func (e *epochs) forget(offset kafka.Offset) {
	for n := len(*e); n > 0 && (*e)[n-1].Start >= offset; n-- {
		*e = (*e)[:n-1]
	}
}

// trim drops the epochs before that of the offset below base. A log that has lost
// all its batches so still knows which history it continues.
func (e *epochs) trim(base kafka.Offset) {
	for len(*e) > 1 && (*e)[1].Start < base {
		*e = (*e)[1:]
	}
}

// EpochStarts returns where each epoch starts.
func (l *Log) EpochStarts() (starts []kafka.Offset) {
	for _, e := range l.epochs {
		starts = append(starts, e.Start)
	}
	return starts
}

// DropEmptyEpoch takes back an epoch that has written nothing, as the next
// leader may have batches of an earlier one to put there.
func (l *Log) DropEmptyEpoch() { l.epochs.forget(l.EndOffset()) }

// BeginEpoch stamps the batches from now on with epoch. An epoch below the
// latest is not taken, since recovery would mistake its batches for stale bytes.
func (l *Log) BeginEpoch(epoch kafka.LeaderEpoch) {
	if latest := l.epochs.latest(); epoch < latest {
		l.env.Log.Warn("the log has a later leader epoch than the metadata, and keeps it", "dir", l.dir, "log_epoch", latest, "epoch", epoch)
	}
	l.epochs.begin(epoch, l.EndOffset())
	l.limitCompacted() // an unclean leader may be an unfinished copy
}

// EpochAt is the epoch that wrote an offset, or that will.
func (l *Log) EpochAt(offset kafka.Offset) kafka.LeaderEpoch {
	after := sort.Search(len(l.epochs), func(i int) bool { return l.epochs[i].Start > offset })
	return l.epochs[:after].latest()
}

// StartAfterEpoch is where the batches of later epochs start, or else the log's end.
func (l *Log) StartAfterEpoch(epoch kafka.LeaderEpoch) kafka.Offset {
	if after := sort.Search(len(l.epochs), func(i int) bool { return l.epochs[i].Epoch > epoch }); after < len(l.epochs) {
		return l.epochs[after].Start
	}
	return l.EndOffset()
}

// EndOfEpoch returns the largest epoch that is not above the one asked for, and
// the offset at which it ends (KIP-279). For an epoch to come, both are -1.
func (l *Log) EndOfEpoch(epoch kafka.LeaderEpoch) (kafka.LeaderEpoch, kafka.Offset) {
	after := sort.Search(len(l.epochs), func(i int) bool { return l.epochs[i].Epoch > epoch })
	switch {
	case epoch == kafka.NoLeaderEpoch || epoch > l.epochs.latest():
		return kafka.NoLeaderEpoch, kafka.NoOffset
	case after == len(l.epochs):
		return epoch, l.EndOffset()
	case after == 0:
		return epoch, l.epochs[0].Start
	}
	return l.epochs[after-1].Epoch, l.epochs[after].Start
}
