package env

import "log/slog"

// A Machine is a state machine that the world drives. The world gives it a run
// of one or more steps, then calls Flush, then asks for its Deadline.
type Machine interface {
	// Step takes one input. The event is valid only during the call.
	Step(*Event)
	// Flush ends a run of steps. It is the place for one write per file and
	// one send per peer.
	Flush()
	// Deadline is when the machine next wants a [Timer] event, or [Never].
	Deadline() Time
}

// A Laborer is a machine that keeps a core busy with slices of work, each started
// by its timer. The real world gives that timer a thread of its own.
type Laborer interface {
	Machine
	Labors() // only marks it
}

// A Program builds a machine. It only keeps the Env: the machine may use it
// from its first event on, which is always [Start].
type Program func(*Env) Machine

// Env is one machine's view of the world.
type Env struct {
	Clock   Clock
	Random  Random
	Network Network
	Disk    Disk
	Mail    Mail
	Memory  Memory
	Process Process
	Log     *slog.Logger

	ZooKeeper ZooKeeper
	// Budget may be nil, and then there is no limit.
	Budget Budget
}

// Kind says what an [Event] reports.
type Kind uint8

// The kinds of event.
const (
	// Start is a machine's first event.
	Start Kind = iota + 1
	// Timer says that the machine's deadline has come.
	Timer
	// Readable says that bytes or an error may have arrived on Event.Conn.
	Readable
	// Drained says that Event.Conn, whose Unsent was above zero, has caught up.
	Drained
	// Mailed brings Event.Message.
	Mailed
	// Synced ends the [Disk.Sync] of Event.Token, with Event.Err.
	Synced
	// Stop asks a process's first machine to shut down and call [Process.Halt].
	Stop
)

// An Event is one input of a machine. Its Kind says which fields are set.
type Event struct {
	Kind    Kind
	Conn    Conn
	Message Message
	Token   Token
	Err     error
}

// A Token ties a completion to the call that asked for it.
type Token uint64

// Process starts and ends machines.
type Process interface {
	// Spawn starts a machine in this process. Its address takes mail at once.
	Spawn(name string, program Program) Address
	// Exit ends the calling machine after this run's Flush and closes its
	// connections and listeners. It gets no further event, and mail to it is dropped.
	Exit()
	// Halt ends the whole process after this run's Flush, and frees its
	// sockets, files and locks. A nil error is a clean stop.
	Halt(error)
}

// An Address names a machine of this process. Addresses can be compared with ==.
type Address interface {
	// Name is for logs and traces. It need not be unique.
	Name() string
}

// A Message is what one machine mails to another. The receiver owns it from
// then on, so a pointer may travel there and back without a copy.
type Message interface {
	// Subject names the kind of message in traces. It is a constant.
	Subject() string
}

// Mail carries messages between the machines of one process.
type Mail interface {
	// Self is the calling machine's address.
	Self() Address
	// Send delivers m after this run's Flush. Mail is never refused, and it
	// keeps its order only between one sender and one receiver. A machine that
	// mails itself yields to the others between slices of long work.
	Send(to Address, m Message)
	// Post pins an immutable value to the process's one notice board, at once.
	Post(Message)
	// Posted returns the value that was posted last, or nil.
	Posted() Message
}
