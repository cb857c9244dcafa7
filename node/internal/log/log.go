package log

import (
	"io/fs"
	"path"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// Options says which log to open.
type Options struct {
	Env      *env.Env
	Dir      string // the partition's own, such as data/orders-0
	TopicID  kafka.UUID
	Settings *config.Topic
}

// Log is one partition's batches. It belongs to one machine.
type Log struct {
	env      *env.Env
	dir      string
	topicID  kafka.UUID
	settings *config.Topic

	segments     []*segment // none until the first append
	epochs       epochs
	transactions transactions
	sizeBytes    int64 // of all segments
	maxTimestamp int64 // of all segments
	activeSince  int64 // the wall time at which the last segment was created or found
	jitterDraw   uint64

	staged        [][]byte // batches of the last segment that await Write
	written       Mark
	highWatermark Mark
	recent        recentBatches

	bounds   bounds
	thinned  bool       // the file of that name is there
	retired  []*segment // closed; their files wait for a checkpoint
	cleaning *Cleaning
	swap     *segment // in service under the names of a swap

	durability durability
	recovery   *recovery // nil once it is done
	failure    error     // why nothing more may be written
}

// State is what the caller saved with the recovery point. That file's version
// covers its format too.
type State struct {
	Version uint16
	Data    []byte
}

// Open opens a log, or creates it without a sync. It also returns the state that
// the caller saved with the recovery point. Call [Log.Recover] next.
func Open(o Options) (l *Log, state State, err error) {
	l = &Log{env: o.Env, dir: path.Clean(o.Dir), topicID: o.TopicID, settings: o.Settings, maxTimestamp: kafka.NoTimestamp}
	if err := l.env.Disk.MkdirAll(l.dir); err != nil {
		return nil, State{}, err
	}
	if state, err = l.planRecovery(); err != nil {
		return nil, State{}, err
	}
	return l, state, nil
}

// Configure puts new settings in force.
func (l *Log) Configure(settings *config.Topic) { l.settings = settings }

// StartOffset is the log start offset: the first that a consumer may ask for.
func (l *Log) StartOffset() kafka.Offset { return l.bounds.Start }

// EndOffset is the offset that the next batch gets.
func (l *Log) EndOffset() kafka.Offset {
	if len(l.segments) == 0 {
		return l.bounds.Base
	}
	return l.active().End
}

// SizeBytes is the size of all batches, staged ones included.
func (l *Log) SizeBytes() int64 { return l.sizeBytes }

// Close makes the log durable and moves the recovery point to its end, with the
// caller's state. It touches no file if nothing changed since the last checkpoint.
func (l *Log) Close(state []byte) error {
	defer l.Abandon()
	l.cleaning.Cancel()
	if l.recovery != nil || l.failure == nil && l.durability.atRest() {
		return nil
	}
	if err := l.Write(); err != nil {
		return err
	}
	l.RequestLastCheckpoint()
	return l.CheckpointNow(state)
}

// Abandon closes the files as they are.
func (l *Log) Abandon() {
	for _, s := range l.segments {
		s.close()
	}
	if l.cleaning != nil && l.cleaning.out != nil {
		l.cleaning.out.close()
	}
	closeFile(&l.durability.syncedEnd)
	l.staged, l.cleaning, l.failure = nil, nil, fs.ErrClosed
}

func (l *Log) active() *segment { return l.segments[len(l.segments)-1] }

func (l *Log) path(name string) string { return l.dir + "/" + name }

// fail returns err, and remembers it if it is one: after a failed write or sync
// nobody knows what the files hold.
func (l *Log) fail(err error) error {
	if l.failure == nil {
		l.failure = err
	}
	return err
}
