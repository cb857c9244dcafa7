package monitor

import (
	"maps"
	"slices"
	"strconv"

	"odradek/node/health"
	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/space"
	"odradek/node/internal/vitals"
)

// The names that begin with kafka_ are those of the JMX exporter's usual rules, and of kafka-exporter.
const (
	controllerPrefix = "kafka_controller_kafkacontroller_"
	replicasPrefix   = "kafka_server_replicamanager_"
	partitionPrefix  = "kafka_topic_partition_"
)

// metrics tells each fact of the cluster at one node, so that a sum over all nodes is right.
func (m *machine) metrics(s *scrape) []byte {
	x := &exposition{families: map[string]*[]byte{}}
	sees := func(topic string) bool { return s.call.Sees(acl.Describe, acl.Topic, topic) }
	x.put("odradek_ready", oneIf(m.unready() == ""))
	x.sample("odradek_process_paused_seconds_total", thousandths(m.pausedTotal.Milliseconds()))
	m.writeRequests(x, sees)
	m.writePartitions(x, sees)
	m.writeLogs(x, s.censuses, sees)
	m.writeDisks(x, s.censuses)
	writeGroups(x, s)
	return x.bytes()
}

func (m *machine) writeRequests(x *exposition, sees func(string) bool) {
	for _, name := range slices.Sorted(maps.Keys(m.requests)) {
		x.put("kafka_network_requestmetrics_requests_total", m.requests[name].Count, "request", name)
		x.timing("kafka_network_requestmetrics_totaltimems", m.requests[name], "request", name)
	}
	traffic := func(t *health.Traffic, labels ...string) {
		x.put("kafka_server_brokertopicmetrics_bytesin_total", t.BytesIn, labels...)
		x.put("kafka_server_brokertopicmetrics_bytesout_total", t.BytesOut, labels...)
		x.put("kafka_server_brokertopicmetrics_messagesin_total", t.RecordsIn, labels...)
	}
	traffic(&m.traffic)
	for t := range m.image.Topics() {
		if m.topics[t.ID] != nil && sees(t.Name) {
			traffic(m.topics[t.ID], "topic", t.Name)
		}
	}
}

// A roll counts partitions.
type roll struct {
	all, leaderless, misled                             int64 // of the cluster
	hosted, offline, led, under, atMin, belowMin, moved int64 // of this broker
}

func (r *roll) count(self kafka.BrokerID, t *metadata.Topic, index int32) {
	p, replicas := t.Partitions[index], t.Replicas[index]
	r.all++
	r.leaderless += oneIf(p.Leader == kafka.NoBroker)
	r.misled += oneIf(p.Leader != replicas[0])
	r.hosted += oneIf(slices.Contains(replicas, self))
	r.offline += oneIf(slices.Contains(p.Offline, self))
	if p.Leader == self {
		r.led++
		r.under += oneIf(underReplicated(t, index))
		r.atMin += oneIf(len(p.ISR) == p.MinISR)
		r.belowMin += oneIf(len(p.ISR) < p.MinISR)
		r.moved += oneIf(t.Move(index) != nil)
	}
}

// underReplicated leaves out the replicas that a move is adding, as Kafka does.
func underReplicated(t *metadata.Topic, index int32) bool {
	adding, _ := t.Moving(index)
	return len(t.Partitions[index].ISR) < len(t.Replicas[index])-len(adding)
}

func (m *machine) writePartitions(x *exposition, sees func(string) bool) {
	var r roll
	var topics, live int64
	active := m.standing.Controller == m.self() && !m.standing.Adrift
	for t := range m.image.Topics() {
		topics++
		seen := sees(t.Name)
		if active && seen {
			x.put("kafka_topic_partitions", int64(len(t.Partitions)), "topic", t.Name)
		}
		for index := range int32(len(t.Partitions)) {
			r.count(m.self(), t, index)
			if p := t.Partitions[index]; seen && (p.Leader == m.self() || p.Leader == kafka.NoBroker && active) {
				labels := []string{"topic", t.Name, "partition", strconv.Itoa(int(index))}
				x.put(partitionPrefix+"leader", int64(p.Leader), labels...)
				x.put(partitionPrefix+"leader_is_preferred", oneIf(p.Leader == t.Replicas[index][0]), labels...)
				x.put(partitionPrefix+"replicas", int64(len(t.Replicas[index])), labels...)
				x.put(partitionPrefix+"in_sync_replica", int64(len(p.ISR)), labels...)
				x.put(partitionPrefix+"under_replicated_partition", oneIf(underReplicated(t, index)), labels...)
			}
		}
	}
	for _, b := range m.image.Brokers {
		live += oneIf(!b.Fenced)
	}
	if active {
		x.put("kafka_brokers", live)
	}
	ifActive := oneIf(active)
	x.put(controllerPrefix+"activecontrollercount", ifActive)
	x.put(controllerPrefix+"activebrokercount", ifActive*live)
	x.put(controllerPrefix+"fencedbrokercount", ifActive*(int64(len(m.image.Registered()))-live))
	x.put(controllerPrefix+"globaltopiccount", ifActive*topics)
	x.put(controllerPrefix+"globalpartitioncount", ifActive*r.all)
	x.put(controllerPrefix+"offlinepartitionscount", ifActive*r.leaderless)
	x.put(controllerPrefix+"preferredreplicaimbalancecount", ifActive*r.misled)
	x.put(replicasPrefix+"partitioncount", r.hosted)
	x.put(replicasPrefix+"offlinereplicacount", r.offline)
	x.put(replicasPrefix+"leadercount", r.led)
	x.put(replicasPrefix+"underreplicatedpartitions", r.under)
	x.put(replicasPrefix+"atminisrpartitioncount", r.atMin)
	x.put(replicasPrefix+"underminisrpartitioncount", r.belowMin)
	x.put(replicasPrefix+"reassigningpartitions", r.moved)
	x.put(replicasPrefix+"isrshrinks_total", m.shrinks)
	x.put(replicasPrefix+"isrexpands_total", m.expands)
}

func (m *machine) writeLogs(x *exposition, censuses []*vitals.Census, sees func(string) bool) {
	for _, c := range censuses {
		for _, r := range c.Replicas {
			if !sees(r.Topic) {
				continue
			}
			labels := []string{"topic", r.Topic, "partition", strconv.Itoa(int(r.Partition))}
			x.put("kafka_log_log_size", r.SizeBytes, labels...)
			x.put("kafka_log_log_logstartoffset", int64(r.Start), labels...)
			x.put("kafka_log_log_logendoffset", int64(r.End), labels...)
			if t := m.image.Topic(r.Topic); t != nil && t.Has(r.Partition) && t.Partitions[r.Partition].Leader == m.self() {
				x.put(partitionPrefix+"oldest_offset", int64(r.Start), labels...)
				x.put(partitionPrefix+"current_offset", int64(r.HighWatermark), labels...)
			}
		}
	}
}

func (m *machine) writeDisks(x *exposition, censuses []*vitals.Census) {
	sum := vitals.Sum(censuses)
	if m.syncs.Histogram = sum.Syncs; m.env.Clock.Now() >= m.syncsMarkAt { // only a census tells them
		defer m.syncs.mark()
		m.syncsMarkAt = m.env.Clock.Now().Add(markInterval)
	}
	x.timing("kafka_log_logflushstats_logflushrateandtimems", &m.syncs)
	x.put("kafka_log_logmanager_offlinelogdirectorycount", int64(len(sum.FailedDirs)))
	for _, dir := range space.Dirs(m.image.Local) {
		s := space.Measure(m.env.Disk, dir)
		x.put("odradek_log_dir_size_bytes", s.TotalBytes, "dir", dir)
		x.put("odradek_log_dir_free_bytes", s.FreeBytes, "dir", dir)
		x.put("odradek_log_dir_full", oneIf(slices.Contains(sum.FullDirs, dir)), "dir", dir)
	}
	x.put("odradek_scrubbed_bytes_total", sum.ScrubbedBytes)
	x.put("odradek_repaired_batches_total", sum.MendedBatches)
	x.put("odradek_damaged_replicas", int64(len(sum.Damaged())))
}

func writeGroups(x *exposition, s *scrape) {
	x.put("odradek_consumergroup_scrape_incomplete", oneIf(s.groupsErr != nil))
	for _, g := range s.groups {
		x.put("kafka_consumergroup_members", int64(len(g.Members)), "consumergroup", g.ID)
		var offsets, lag int64
		for i, p := range g.Positions {
			labels := []string{"consumergroup", g.ID, "topic", p.Topic, "partition", strconv.Itoa(int(p.Partition))}
			x.put("kafka_consumergroup_current_offset", p.Offset, labels...)
			x.put("kafka_consumergroup_lag", p.Lag, labels...)
			if offsets, lag = offsets+p.Offset, lag+max(p.Lag, 0); i+1 == len(g.Positions) || g.Positions[i+1].Topic != p.Topic {
				x.put("kafka_consumergroup_current_offset_sum", offsets, labels[:4]...)
				x.put("kafka_consumergroup_lag_sum", lag, labels[:4]...)
				offsets, lag = 0, 0
			}
		}
	}
}
