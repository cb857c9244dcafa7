package config

import (
	"slices"
	"time"
)

// Server is a node's settings, checked and typed. It comes from [Load], and is immutable.
type Server struct {
	NodeID int32  // node.id, broker.id
	Rack   string // broker.rack
	// WantedClusterID, if any, is for a cluster that this node founds alone.
	WantedClusterID string

	IsBroker, IsController bool    // process.roles
	Voters                 []Voter // none for a node that is its own cluster
	Cluster                Cluster
	// ZooKeeper, if it is used, replaces the voters. Every node is then a broker,
	// and can be the controller without having that role.
	ZooKeeper ZooKeeper

	Groups       Groups
	Transactions Transactions
	Cleanup      Cleanup
	Disks        Disks
	Security     Security
	Limits       Limits
	HTTP         HTTP

	Listeners      []Listener
	LogDirs        []string // log.dirs, log.dir; cleaned and distinct
	MetadataLogDir string   // metadata.log.dir; by default the first of LogDirs

	NetworkThreads int // num.network.threads
	IOThreads      int // num.io.threads

	MaxRequestBytes    int           // socket.request.max.bytes
	BudgetBytes        int64         // queued.max.request.bytes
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

	given         map[string]string   // the canonical value of each key that was set
	defaults      map[string]string   // those that replace the table's on this node
	live          []liveValues        // what was set while the cluster ran, the strongest first
	protocols     map[string]Protocol // by listener
	topicDefaults map[string]string
	plainTopic    *Topic // shared by the topics that have no overrides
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

// value returns the value in force of a broker setting.
func (s *Server) value(name string) string {
	for _, l := range s.live {
		if value, set := l.values[name]; set {
			return value
		}
	}
	if value, given := s.given[name]; given {
		return value
	}
	return s.fallback(name)
}

func (s *Server) fallback(name string) string {
	if value, replaced := s.defaults[name]; replaced {
		return value
	}
	return brokerTable.find(name).fallback
}

// isSet reports whether a key is in the file, or was set while the cluster ran.
func (s *Server) isSet(key string) bool {
	_, given := s.given[key]
	return given || slices.ContainsFunc(s.live, func(l liveValues) bool { _, set := l.values[key]; return set })
}

// fill sets the fields that follow from the values, and complains of those that do not go together.
func (s *Server) fill(fail, warn complaint) {
	get := values(s.value)
	s.NodeID = int32(get.long("node.id"))
	s.Rack = get.text("broker.rack")
	s.NetworkThreads = get.integer("num.network.threads")
	s.IOThreads = get.integer("num.io.threads")
	s.MaxRequestBytes = get.integer("socket.request.max.bytes")
	if s.BudgetBytes = get.long("queued.max.request.bytes"); s.BudgetBytes <= 0 {
		s.BudgetBytes = 128 << 20
	}
	s.SendBufferBytes = get.integer("socket.send.buffer.bytes")
	s.ReceiveBufferBytes = get.integer("socket.receive.buffer.bytes")
	s.ConnectionMaxIdle = get.duration("connections.max.idle.ms")
	s.FetchMaxBytes = int32(get.long("fetch.max.bytes"))
	s.AutoCreateTopics = get.boolean("auto.create.topics.enable")
	s.DeleteTopics = get.boolean("delete.topic.enable")
	s.DefaultPartitions = int32(get.long("num.partitions"))
	s.DefaultReplicationFactor = int16(get.long("default.replication.factor"))
	s.CheckpointInterval = get.duration("log.flush.offset.checkpoint.interval.ms")
	s.ProducerIDExpiration = get.duration("producer.id.expiration.ms")
	s.Groups, s.Transactions = newGroups(s), newTransactions(s)
	s.Cluster = newCluster(get, s.Listeners)
	if s.ZooKeeper.Used() { // a caller is as patient as the ensemble
		s.Cluster.SessionTimeout, s.Cluster.ElectionTimeout = s.ZooKeeper.SessionTimeout, s.Cluster.RequestTimeout
	}
	s.Cleanup, s.Disks, s.Limits = newCleanup(get), newDisks(get), newLimits(get)
	s.Security = scope{server: s, fail: fail, warn: warn}.security()

	s.topicDefaults = make(map[string]string, len(topicTable))
	for i, t := range topicTable {
		s.topicDefaults[t.name] = s.topicDefault(&topicTable[i])
	}
	s.plainTopic = newTopic(func(name string) string { return s.topicDefaults[name] })
}
