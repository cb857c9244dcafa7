package config

import "time"

// Server is a node's settings, checked and typed. It is immutable.
type Server struct {
	NodeID int32  // node.id, broker.id
	Rack   string // broker.rack

	Listeners      []Listener
	LogDirs        []string // log.dirs, log.dir; cleaned and distinct
	MetadataLogDir string   // metadata.log.dir; by default the first of LogDirs

	NetworkThreads int // num.network.threads
	IOThreads      int // num.io.threads

	MaxRequestBytes    int           // socket.request.max.bytes
	SendBufferBytes    int           // socket.send.buffer.bytes; -1, the default, leaves it to the system
	ReceiveBufferBytes int           // socket.receive.buffer.bytes; likewise
	ConnectionMaxIdle  time.Duration // connections.max.idle.ms; 0 or less is for ever
	FetchMaxBytes      int32         // fetch.max.bytes

	AutoCreateTopics         bool  // auto.create.topics.enable
	DeleteTopics             bool  // delete.topic.enable
	DefaultPartitions        int32 // num.partitions
	DefaultReplicationFactor int16 // default.replication.factor

	CheckpointInterval   time.Duration // log.flush.offset.checkpoint.interval.ms
	ProducerIDExpiration time.Duration // producer.id.expiration.ms
}

// A Listener is an address that the node binds, and the one that it gives to clients.
type Listener struct {
	Name       string // in upper case
	Controller bool   // named by controller.listener.names
	Host       string // empty for every interface; IPv6 without brackets
	Port       int    // 0 for any free port

	AdvertisedHost string
	AdvertisedPort int // 0 for the port that was bound
}
