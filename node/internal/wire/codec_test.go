package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// drawTopics returns distinct topics as a version names them.
func drawTopics(t *rapid.T, version int16) []Topic {
	topics := make([]Topic, rapid.IntRange(0, 3).Draw(t, "topics"))
	for i := range topics {
		if version >= firstTopicIDVersion {
			topics[i].ID[3] = byte(i + 1)
		} else {
			topics[i].Name = fmt.Sprint(rapid.StringN(0, 200, 250).Draw(t, "name"), i)
		}
	}
	return topics
}

func drawRows(t *rapid.T) int { return rapid.IntRange(1, 3).Draw(t, "rows") }

// receive passes a request through kmsg's encoder and this package's header.
func receive(t *rapid.T, req kmsg.Request, firstFlexible int16) (*Header, []byte) {
	h := &Header{}
	body, err := h.Read(kmsg.NewRequestFormatter(kmsg.FormatterClientID("me")).AppendRequest(nil, req, 7)[sizeBytes:], firstFlexible)
	if want := (Header{req.Key(), req.GetVersion(), 7, "me", req.IsFlexible()}); err != nil || *h != want {
		t.Fatalf("header %+v, %v", h, err)
	}
	return h, body
}

// checkReply compares what was written with kmsg's encoding of the same reply.
func checkReply(t *rapid.T, out *Output, h *Header, want kmsg.Response) {
	want.SetVersion(h.Version)
	frame := binary.BigEndian.AppendUint32(make([]byte, sizeBytes), uint32(h.CorrelationID))
	if h.Flexible {
		frame = append(frame, 0)
	}
	frame = want.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-sizeBytes))
	conn := &pipe{}
	if out.Send(conn); !bytes.Equal(conn.sent, frame) {
		t.Fatalf("v%d:\n got %x\nwant %x", h.Version, conn.sent, frame)
	}
}

func TestProduceAgreesWithKmsgAtEveryVersion(t *testing.T) {
	var got Produce // reused, as a connection does
	var out Output
	rapid.Check(t, func(t *rapid.T) {
		req, resp := kmsg.NewPtrProduceRequest(), kmsg.NewPtrProduceResponse()
		req.Version, req.Acks = rapid.Int16Range(MinProduceVersion, 13).Draw(t, "version"), rapid.Int16().Draw(t, "acks")
		req.TransactionID = rapid.Ptr(rapid.String(), true).Draw(t, "transaction")
		req.UnknownTags.Set(9, []byte("from the future"))
		var asked, answered []ProduceRow
		for _, topic := range drawTopics(t, req.Version) {
			in, reply := kmsg.ProduceRequestTopic{Topic: topic.Name, TopicID: topic.ID}, kmsg.ProduceResponseTopic{Topic: topic.Name, TopicID: topic.ID}
			for range drawRows(t) {
				row := ProduceRow{Topic: topic, Partition: rapid.Int32().Draw(t, "partition"), BaseOffset: -1, LogAppendTime: -1, LogStartOffset: -1}
				row.Records = rapid.SliceOf(rapid.Byte()).Draw(t, "records")
				in.Partitions, asked = append(in.Partitions, kmsg.ProduceRequestTopicPartition{Partition: row.Partition, Records: row.Records}), append(asked, row)

				p := kmsg.NewProduceResponseTopicPartition()
				p.Partition, p.BaseOffset, p.LogAppendTime, p.LogStartOffset = row.Partition, rapid.Int64().Draw(t, "offset"), 5, 6
				row.BaseOffset, row.LogAppendTime, row.LogStartOffset = kafka.Offset(p.BaseOffset), 5, 6
				if rapid.Bool().Draw(t, "refused") {
					row.Err = &kafka.Error{Code: kafka.InvalidRecord, Message: "bad", Records: []kafka.RecordError{{Index: 2, Message: "no key"}}}
					p.ErrorCode, p.ErrorMessage = 87, new("bad")
					p.ErrorRecords = []kmsg.ProduceResponseTopicPartitionErrorRecord{{RelativeOffset: 2, ErrorMessage: new("no key")}}
				} else if req.Version >= firstProduceHintVersion && rapid.Bool().Draw(t, "hinted") {
					row.Hint, p.CurrentLeader.LeaderID, p.CurrentLeader.LeaderEpoch = Hint{true, 2, 9}, 2, 9
				}
				reply.Partitions, answered = append(reply.Partitions, p), append(answered, row)
			}
			req.Topics, resp.Topics = append(req.Topics, in), append(resp.Topics, reply)
		}

		h, body := receive(t, req, 9)
		if got.Read(h, body[:rapid.IntRange(0, len(body)-1).Draw(t, "cut")]) == nil {
			t.Fatal("a part of the request passed for all of it")
		}
		if err := got.Read(h, body); err != nil || got.Acks != req.Acks {
			t.Fatalf("acks %d, %v", got.Acks, err)
		}
		if diff := cmp.Diff(asked, got.Rows, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
		hints := drawHints(t, req.Version >= firstProduceHintVersion)
		for _, b := range hints {
			resp.Brokers = append(resp.Brokers, kmsg.ProduceResponseBroker(b))
		}
		out.ReplyProduce(h, &Produce{Rows: answered, Hints: hints})
		checkReply(t, &out, h, resp)
	})
}

// drawHints draws none for a version without them, where kmsg would write them anyway.
func drawHints(t *rapid.T, understood bool) Hints {
	if !understood {
		return nil
	}
	return Hints{{NodeID: 2, Host: "b", Port: 9092}, {NodeID: 3, Host: "c", Port: 9093, Rack: new("east")}}[:rapid.IntRange(0, 2).Draw(t, "hints")]
}

func TestFetchRequestsAgreeWithKmsgAtEveryVersion(t *testing.T) {
	var got Fetch
	rapid.Check(t, func(t *rapid.T) {
		req := kmsg.NewPtrFetchRequest()
		req.Version, req.Rack, req.ClusterID = rapid.Int16Range(4, 18).Draw(t, "version"), "rack", new("cluster")
		req.MaxWaitMillis, req.MinBytes, req.MaxBytes, req.IsolationLevel = 1, 2, 3, rapid.Int8Range(0, 1).Draw(t, "isolation")
		want := Fetch{MaxWaitMs: 1, MinBytes: 2, MaxBytes: 3, ReadCommitted: req.IsolationLevel == 1, SessionEpoch: NoSession}
		req.ReplicaID = rapid.Int32Range(-1, 2).Draw(t, "replica")
		if want.Replica, want.ReplicaEpoch = kafka.BrokerID(req.ReplicaID), kafka.NoBrokerEpoch; req.Version >= 15 && req.ReplicaID >= 0 {
			req.ReplicaState.ID, req.ReplicaState.Epoch, want.ReplicaEpoch = req.ReplicaID, 7, 7
		}
		if req.Version >= 11 {
			want.Rack = req.Rack
		}
		for _, topic := range drawTopics(t, req.Version) {
			in := kmsg.FetchRequestTopic{Topic: topic.Name, TopicID: topic.ID}
			for range drawRows(t) {
				p := kmsg.NewFetchRequestTopicPartition()
				p.Partition, p.FetchOffset, p.PartitionMaxBytes, p.HighWatermark = rapid.Int32().Draw(t, "partition"), rapid.Int64().Draw(t, "offset"), 4, 5
				if req.Version >= 9 {
					p.CurrentLeaderEpoch = 6
				}
				if req.Version >= 12 {
					p.LastFetchedEpoch = 7
				}
				var start kafka.Offset
				if req.Version >= 5 {
					p.LogStartOffset, start = 3, 3
				}
				var held Copy
				if req.Version >= 12 && rapid.Bool().Draw(t, "compacted") {
					held = Copy{Synced: 2, Purged: 1}
					held.Tag(&p)
				}
				in.Partitions = append(in.Partitions, p)
				want.Rows = append(want.Rows, FetchRow{
					FetchKey{topic, p.Partition}, kafka.LeaderEpoch(p.CurrentLeaderEpoch), kafka.Offset(p.FetchOffset), kafka.LeaderEpoch(p.LastFetchedEpoch), 4, start, held,
				})
			}
			req.Topics = append(req.Topics, in)
		}
		if req.Version >= 7 {
			req.SessionID, req.SessionEpoch, want.SessionID, want.SessionEpoch = 8, 9, 8, 9
			for _, topic := range drawTopics(t, req.Version) {
				req.ForgottenTopics = append(req.ForgottenTopics, kmsg.FetchRequestForgottenTopic{Topic: topic.Name, TopicID: topic.ID, Partitions: []int32{1, 2}})
				want.Forgotten = append(want.Forgotten, FetchKey{topic, 1}, FetchKey{topic, 2})
			}
		}

		h, body := receive(t, req, 12)
		if got.Read(h, body[:rapid.IntRange(0, len(body)-1).Draw(t, "cut")]) == nil {
			t.Fatal("a part of the request passed for all of it")
		}
		if err := got.Read(h, body); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Fetch{})); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestFetchRepliesAgreeWithKmsgAtEveryVersion(t *testing.T) {
	var out Output
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.Int16Range(4, 18).Draw(t, "version")
		h := &Header{Key: 1, Version: version, CorrelationID: 3, Flexible: version >= 12}
		reply := FetchReply{Code: 70, SessionID: 4, ReadCommitted: rapid.Bool().Draw(t, "committed")}
		want := &kmsg.FetchResponse{ErrorCode: 70, SessionID: 4}
		for _, topic := range drawTopics(t, version) {
			rows := kmsg.FetchResponseTopic{Topic: topic.Name, TopicID: topic.ID}
			for i := range drawRows(t) {
				result := &FetchResult{FetchKey: FetchKey{topic, int32(i)}, Code: 1, HighWatermark: 20, LastStable: 17, LogStartOffset: 10}
				p := kmsg.NewFetchResponseTopicPartition()
				p.Partition, p.ErrorCode, p.HighWatermark, p.LastStableOffset, p.LogStartOffset = int32(i), 1, 20, 17, 10
				p.RecordBatches = bytes.Repeat([]byte{byte(i)}, rapid.IntRange(0, 300).Draw(t, "bytes"))
				if size := len(p.RecordBatches); size > 0 {
					result.Records = env.Range{Pin: memoryPin{data: append([]byte("before"), p.RecordBatches...)}, Position: 6, Size: int64(size)}
				}
				if reply.ReadCommitted {
					p.AbortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction{}
					for id := range rapid.Int64Range(0, 2).Draw(t, "aborted") {
						result.Aborted = append(result.Aborted, Aborted{kafka.ProducerID(id), 12})
						p.AbortedTransactions = append(p.AbortedTransactions, kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: id, FirstOffset: 12})
					}
				}
				if result.Diverged = rapid.Bool().Draw(t, "diverged"); result.Diverged {
					result.DivergingEpoch, result.DivergingEnd, p.DivergingEpoch.Epoch, p.DivergingEpoch.EndOffset = 2, 15, 2, 15
				} else if rapid.Bool().Draw(t, "hinted") {
					result.Hint, p.CurrentLeader.LeaderID, p.CurrentLeader.LeaderEpoch = Hint{true, 2, 9}, 2, 9
				}
				if result.Redirected = rapid.Bool().Draw(t, "redirected"); result.Redirected {
					result.Nearest, p.PreferredReadReplica = 3, 3
				}
				reply.Results, rows.Partitions = append(reply.Results, result), append(rows.Partitions, p)
			}
			want.Topics = append(want.Topics, rows)
		}
		reply.Hints = drawHints(t, version >= firstFetchBrokersVersion)
		for _, b := range reply.Hints {
			want.Brokers = append(want.Brokers, kmsg.FetchResponseBroker(b))
		}
		out.ReplyFetch(h, &reply)
		checkReply(t, &out, h, want)
	})
}

func TestARequestCannotNameUnboundedPartitions(t *testing.T) {
	produce := &kmsg.ProduceRequest{Version: 9, Topics: []kmsg.ProduceRequestTopic{{Partitions: make([]kmsg.ProduceRequestTopicPartition, MaxPartitions+1)}}}
	fetch := &kmsg.FetchRequest{Version: 12, ForgottenTopics: []kmsg.FetchRequestForgottenTopic{{Partitions: make([]int32, MaxPartitions+1)}}}
	for name, err := range map[string]error{
		"produce": new(Produce).Read(&Header{Version: 9, Flexible: true}, produce.AppendTo(nil)),
		"fetch":   new(Fetch).Read(&Header{Version: 12, Flexible: true}, fetch.AppendTo(nil)),
	} {
		if !cmp.Equal(err, errTooManyPartitions, cmpopts.EquateErrors()) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzRequests(f *testing.F) {
	formatter := kmsg.NewRequestFormatter()
	f.Add(formatter.AppendRequest(nil, &kmsg.ProduceRequest{Version: 9, Topics: []kmsg.ProduceRequestTopic{{Partitions: make([]kmsg.ProduceRequestTopicPartition, 2)}}}, 1)[sizeBytes:])
	f.Add(formatter.AppendRequest(nil, &kmsg.FetchRequest{Version: 13, Topics: []kmsg.FetchRequestTopic{{Partitions: make([]kmsg.FetchRequestTopicPartition, 2)}}}, 1)[sizeBytes:])
	f.Fuzz(func(t *testing.T, frame []byte) {
		var h Header
		body, _ := h.Read(frame, 9)
		var produce Produce
		var fetch Fetch
		_, _ = produce.Read(&h, body), fetch.Read(&h, body)
		if rows := max(len(produce.Rows), len(fetch.Rows)+len(fetch.Forgotten)); rows > len(body)/4+1 {
			t.Errorf("%d bytes gave %d rows", len(body), rows)
		}
	})
}
