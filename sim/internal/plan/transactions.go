package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
)

// TransactionsTopic is the one that the brokers make for transactional ids.
const TransactionsTopic = "__transaction_state"

// IsInternal reports whether a topic is the brokers' own.
func IsInternal(topic string) bool {
	return topic == OffsetsTopic || topic == TransactionsTopic || topic == SchemasTopic
}

// Writers is the target that names writers by number.
const Writers Who = "writer"

// The situations of transactions.
const (
	TxnOpened       Situation = "txn-opened"       // a coordinator has stored the first partitions of a transaction
	TxnWritten      Situation = "txn-written"      // a batch of an open transaction has been acknowledged
	TxnEnding       Situation = "txn-ending"       // its client has sent an EndTxn
	TxnCommitted    Situation = "txn-committed"    // a commit has been acknowledged
	TxnAborted      Situation = "txn-aborted"      // a client has given one up
	TxnUnsure       Situation = "txn-unsure"       // or does not know what came of its commit
	TxnPrepared     Situation = "txn-prepared"     // a coordinator's decision to commit is replicated, and its markers are due
	TxnDoomed       Situation = "txn-doomed"       // or its decision to abort
	TxnInherited    Situation = "txn-inherited"    // a coordinator has completed what an earlier one prepared
	TxnTimedOut     Situation = "txn-timed-out"    // or has aborted a transaction for its age
	TxnHijacked     Situation = "txn-hijacked"     // in the old protocol, one was ended by the EndTxn of an earlier one
	LastEpoch       Situation = "last-epoch"       // a coordinator has decided the last transaction of a producer id
	WriterFenced    Situation = "writer-fenced"    // a client has learned that it lost its transactional id
	ZombieWriter    Situation = "zombie-writer"    // a coordinator has refused the id to the epoch before an open transaction's
	LateProduce     Situation = "late-produce"     // a batch was delivered after its transaction had been aborted
	LateEndTxn      Situation = "late-end-txn"     // an EndTxn was, while a later transaction had written
	OffsetsPending  Situation = "offsets-pending"  // a member's offsets are stored in an open transaction
	OffsetsRivalled Situation = "offsets-rivalled" // a coordinator has such of two transactions for one partition
	OffsetsUnstable Situation = "offsets-unstable" // a member has been told to wait for pending offsets
	OffsetsFenced   Situation = "offsets-fenced"   // a transaction's offsets were refused for its member or generation
	FetchFiltered   Situation = "fetch-filtered"   // an answer to read_committed had only markers and aborted records
	AbortedDropped  Situation = "aborted-dropped"  // a replica has compacted aborted records away
	MarkerDropped   Situation = "marker-dropped"   // or a marker
)

func transactionSituations() []Situation {
	return []Situation{
		TxnOpened, TxnWritten, TxnEnding, TxnCommitted, TxnAborted, TxnUnsure, TxnPrepared, TxnDoomed, TxnInherited, TxnTimedOut, TxnHijacked, LastEpoch, WriterFenced,
		ZombieWriter, LateProduce, LateEndTxn, OffsetsPending, OffsetsRivalled, OffsetsUnstable, OffsetsFenced, FetchFiltered, AbortedDropped, MarkerDropped,
	}
}

// Transacting is how a client goes about its transactions.
type Transacting struct {
	Expiry time.Duration // transaction.timeout.ms
	// The percent that it aborts, and that it leaves alone for longer than Expiry:
	Aborts, Stalls int
	// Late is the percent of its requests that lose their connection, and arrive some acts later all the same.
	Late  int
	Holds string // the API of those
}

const anyAPI = "any"

// MayHold reports whether a request can be one of the late ones.
func (t *Transacting) MayHold(key kmsg.Key) bool {
	return t.Holds == key.Name() || t.Holds == anyAPI && slices.Contains(holdable(), key)
}

func holdable() []kmsg.Key {
	return []kmsg.Key{kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.Produce, kmsg.TxnOffsetCommit, kmsg.EndTxn}
}

func defaultTransacting() Transacting { return Transacting{Expiry: 3 * sec, Holds: anyAPI} }

func (t *Transacting) fields() []field {
	holds := []string{anyAPI}
	for _, key := range holdable() {
		holds = append(holds, key.Name())
	}
	return []field{
		duration("expiry", &t.Expiry, ms, time.Minute), number("aborts", &t.Aborts, 0, 100), number("stalls", &t.Stalls, 0, 100),
		number("late", &t.Late, 0, 90), choice("holds", &t.Holds, holds...),
	}
}

// A Writer is a producer whose bursts are in transactions. It acts by writing, or by ending one.
type Writer struct {
	Producer
	Transacting
	ID    string
	Quits bool   // it is killed when the faults end, and leaves its transaction to the brokers
	Group string // in which it commits an offset with some transactions, though it is no member
	Worn  int    // the epoch that it raises its producer id to before it begins
}

func defaultWriter() Writer {
	return Writer{Producer: defaultProducer(), Transacting: defaultTransacting()}
}

func (w *Writer) fields() []field {
	fields := slices.DeleteFunc(w.Producer.fields(), func(f field) bool { return slices.Contains([]string{"acks", "plain", "retries", "in-flight"}, f.name) })
	return append(append(fields, w.Transacting.fields()...), word("group", &w.Group), choice("quits", &w.Quits, false, true), number("worn", &w.Worn, 0, math.MaxInt16-1))
}

func (w Writer) String() string {
	return "writer " + w.ID + differences("=", w.fields(), new(defaultWriter()).fields())
}

func transactionAPIs() []api {
	return []api{{kmsg.AddPartitionsToTxn, 0}, {kmsg.AddOffsetsToTxn, 0}, {kmsg.EndTxn, 0}, {kmsg.TxnOffsetCommit, 3}}
}

func (p *Plan) parseWriter(words []string) error {
	if len(words) == 0 || strings.Contains(words[0], "=") || len(p.Writers) == maxProcesses {
		return fmt.Errorf("a writer needs its transactional id, and there are at most %d", maxProcesses)
	}
	w := defaultWriter()
	w.ID = words[0]
	if err := assignAll(w.fields(), words[1:]); err != nil {
		return err
	}
	if capped, ok := w.Versions[kmsg.FindCoordinator]; ok && capped == 0 {
		return errors.New("a writer needs FindCoordinator=1 or later")
	}
	if slices.Contains(p.Groups(), w.Group) {
		return fmt.Errorf("the group %s has members, whose offsets a writer would spoil", w.Group)
	}
	p.Writers = append(p.Writers, w)
	return nil
}

// HasWriter reports whether a writer has a transactional id.
func (p *Plan) HasWriter(id string) bool {
	return slices.ContainsFunc(p.Writers, func(w Writer) bool { return w.ID == id })
}

// ExpiresIDs reports whether a coordinator may forget a transactional id during a run.
func (p *Plan) ExpiresIDs() bool {
	return slices.ContainsFunc(p.Settings, func(s config.Property) bool { return s.Key == "transactional.id.expiration.ms" })
}

// Transacts reports whether any client makes transactions.
func (p *Plan) Transacts() bool {
	return len(p.Writers)+len(p.Streamers)+len(p.Mirrors) > 0 || slices.ContainsFunc(p.Members, func(m Member) bool { return m.Transactional })
}
