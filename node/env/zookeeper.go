package env

import (
	"errors"
	"time"
)

// The errors of ZooKeeper, for errors.Is.
var (
	ErrNoZnode     = errors.New("no such znode")
	ErrZnodeExists = errors.New("the znode exists")
	ErrBadVersion  = errors.New("the znode has another version")
	ErrNotEmpty    = errors.New("the znode has children")
	// ErrConnectionLoss leaves the outcome unknown. A write may have taken effect,
	// or may yet do so while the session lasts.
	ErrConnectionLoss = errors.New("no connection to ZooKeeper")
)

// MaxZooKeeperRequestBytes is a server's default jute.maxbuffer. A longer request
// loses the connection.
const MaxZooKeeperRequestBytes = 1<<20 - 1

// ZooKeeper opens sessions with an ensemble.
type ZooKeeper interface {
	// Open returns a session that belongs to the calling machine, which hears of it
	// by mail: [*SessionChange], [*ZooKeeperReply] and [*ZnodeChange]. It tries the
	// servers, each a host:port, for as long as it takes. The session is not closed
	// when its process ends: it expires.
	Open(servers []string, timeout time.Duration) Session
}

// A Session is one session of ZooKeeper, and never its successor. Its requests
// are carried out one after another, and each gets one [*ZooKeeperReply] with its
// token, unless the session ends first. One that is made without a connection
// waits for the next, or fails with [ErrConnectionLoss].
//
// Paths are absolute. No call blocks, and none may be given a slice that is
// changed afterwards. Sessions can be compared with ==.
type Session interface {
	// Read pipelines reads, in any order. Each sees a state that may be out of
	// date, but is no older than any that an earlier request has seen, or than the session.
	Read(token Token, reads ...ZnodeRead)
	// Write is a multi: all of its writes take effect, in order, or none.
	Write(token Token, writes ...ZnodeWrite)
	// Close ends the session, and with it its ephemeral znodes. Without a
	// connection it leaves them to expire. [SessionEnded] follows within a second or two.
	Close()
}

// A ZnodeRead asks for a znode's data, or for the names of its Children.
type ZnodeRead struct {
	Path     string
	Children bool
	// Watch asks for one [*ZnodeChange], when what was read is next outdated. A watch
	// on data is set on a missing znode too, and one on children is not. It
	// outlives a lost connection, and asking again before it has fired adds none.
	Watch bool
}

// A Znode answers a [ZnodeRead].
type Znode struct {
	Exists   bool
	Data     []byte
	Children []string // sorted
	// Version starts at 0, and counts the changes of the data.
	Version int32
	// Created is the zxid of its creation.
	Created int64
	// Owner is the id of the session that it ends with, or 0.
	Owner int64
}

// ZnodeOp says what a [ZnodeWrite] does.
type ZnodeOp uint8

// The writes. Anyone may read and change what is created.
const (
	CreateZnode ZnodeOp = iota + 1
	CreateEphemeral
	SetZnode
	DeleteZnode
	// CheckZnode changes nothing, but fails as the others do.
	CheckZnode
)

// AnyVersion makes a write unconditional.
const AnyVersion = -1

// A ZnodeWrite is one part of a multi. Unless it creates the znode, that must have the Version.
type ZnodeWrite struct {
	Op      ZnodeOp
	Path    string
	Data    []byte
	Version int32
}

// A ZooKeeperReply ends a request.
type ZooKeeperReply struct {
	Session Session
	Token   Token
	// Err is the whole request's. A read of a missing znode is no error.
	Err error
	// Culprit is the index of the write that was refused.
	Culprit int
	// Znodes has one for each read.
	Znodes []Znode
}

// A ZnodeChange is a watch that has fired. It may overtake the reply to the read that set it.
type ZnodeChange struct {
	Session Session
	Path    string
}

// SessionState is what a client knows of its session.
type SessionState uint8

// The states of a session.
const (
	// SessionDisconnected is told when a connection is lost, and of attempts that fail.
	// The session lives on if it connects again in time, or if the ensemble was down meanwhile.
	SessionDisconnected SessionState = iota + 1
	SessionConnected
	// SessionEnded is the last mail of a session that was closed or has expired.
	// Only a server can tell of an expiry.
	SessionEnded
)

// A SessionChange tells a session's state.
type SessionChange struct {
	Session Session
	State   SessionState
	// ID is set with [SessionConnected].
	ID int64
	// Timeout is then what the server has granted.
	Timeout time.Duration
	// Err says why it is disconnected.
	Err error
}

// Subject implements [Message].
func (*ZooKeeperReply) Subject() string { return "zookeeper reply" }

// Subject implements [Message].
func (*ZnodeChange) Subject() string { return "znode change" }

// Subject implements [Message].
func (*SessionChange) Subject() string { return "session change" }
