package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/crc32"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The floor stands for the machine's limit. It serves this benchmark's produces and
// fetches with only what no broker can leave out: a read, the checksum, the
// decompression, a write into the page cache, and the answer.
const (
	serveFloorArgument = "serve-floor"
	floorReady         = "the floor listens"
)

// Where the fields of a batch's header end.
const (
	checksumEnd   = 21
	attributesEnd = 23
	headerEnd     = 61
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type floorServer struct {
	dir   string
	mu    sync.Mutex
	piles map[pileName]*pile
}

type pileName struct {
	topic     string
	partition int32
}

// A pile is a partition. The benchmark's batches are all alike in one, so it needs no index.
type pile struct {
	grown                             sync.Cond
	file                              *os.File
	batches, batchBytes, batchRecords int64
}

func serveFloor(address, dir string) error {
	listener, err := net.Listen("tcp", address)
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	log.Print(floorReady)
	for server := (&floorServer{dir: dir, piles: map[pileName]*pile{}}); ; {
		stream, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			v := visit{floorServer: server, stream: stream, lz4: lz4.NewReader(nil)}
			if err := errors.Join(v.serve(), stream.Close()); !errors.Is(err, io.EOF) {
				log.Print(err)
			}
		}()
	}
}

func (s *floorServer) pile(name pileName) (p *pile, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p = s.piles[name]; p == nil {
		p = &pile{grown: sync.Cond{L: new(sync.Mutex)}}
		p.file, err = os.Create(filepath.Join(s.dir, fmt.Sprint(len(s.piles))))
		s.piles[pileName{strings.Clone(name.topic), name.partition}] = p
	}
	return p, err
}

// A visit is a connection. It repeats one kind of request, for one partition.
type visit struct {
	*floorServer
	stream net.Conn
	lz4    *lz4.Reader
	reply  []byte
}

func (v *visit) serve() error {
	for frames := bufio.NewReaderSize(v.stream, 1<<20); ; {
		prefix, err := frames.Peek(4)
		if err != nil {
			return err
		}
		frame, err := frames.Peek(4 + int(binary.BigEndian.Uint32(prefix)))
		if err == nil {
			err = v.answer(kbin.Reader{Src: frame[4:]})
		}
		if _, errDiscard := frames.Discard(len(frame)); err != nil || errDiscard != nil {
			return errors.Join(err, errDiscard)
		}
	}
}

func (v *visit) answer(frame kbin.Reader) error {
	key, _, correlation, _ := frame.Int16(), frame.Int16(), frame.Int32(), frame.UnsafeNullableString()
	kmsg.SkipTags(&frame)
	v.reply = append(kbin.AppendInt32(append(v.reply[:0], 0, 0, 0, 0), correlation), 0)
	if key == kmsg.Produce.Int16() {
		req := kmsg.ProduceRequest{Version: produceVersion}
		if err := req.UnsafeReadFrom(frame.Src); err != nil {
			return err
		}
		return v.produce(req.Topics[0].Topic, &req.Topics[0].Partitions[0])
	}
	req := kmsg.FetchRequest{Version: fetchVersion}
	if err := req.UnsafeReadFrom(frame.Src); err != nil {
		return err
	}
	return v.fetch(req.Topics[0].Topic, &req.Topics[0].Partitions[0])
}

// send writes the reply so far, of which so many bytes are still to come.
func (v *visit) send(body []byte, restBytes int) error {
	v.reply = append(v.reply, body...)
	binary.BigEndian.PutUint32(v.reply, uint32(len(v.reply)-4+restBytes))
	_, err := v.stream.Write(v.reply)
	return err
}

var acknowledgement = (&kmsg.ProduceResponse{
	Version: produceVersion, Topics: []kmsg.ProduceResponseTopic{{Partitions: make([]kmsg.ProduceResponseTopicPartition, 1)}},
}).AppendTo(nil)

func (v *visit) produce(topic string, asked *kmsg.ProduceRequestTopicPartition) error {
	batch := asked.Records
	p, err := v.pile(pileName{topic, asked.Partition})
	if crc32.Checksum(batch[checksumEnd:], castagnoli) != binary.BigEndian.Uint32(batch[checksumEnd-4:]) {
		err = errors.New("a batch has the wrong checksum")
	}
	if err == nil && kgo.CompressionCodecType(batch[attributesEnd-1]) == kgo.CodecLz4 {
		v.lz4.Reset(bytes.NewReader(batch[headerEnd:]))
		_, err = v.lz4.WriteTo(io.Discard)
	}
	if err == nil {
		err = p.add(batch)
	}
	if err != nil {
		return err
	}
	return v.send(acknowledgement, 0)
}

func (p *pile) add(batch []byte) error {
	defer p.grown.Broadcast()
	p.grown.L.Lock()
	defer p.grown.L.Unlock()
	p.batchBytes, p.batchRecords = int64(len(batch)), int64(binary.BigEndian.Uint32(batch[headerEnd-4:]))
	binary.BigEndian.PutUint64(batch, uint64(p.batches*p.batchRecords))
	_, err := p.file.WriteAt(batch, p.batches*p.batchBytes)
	p.batches++
	return err
}

// await returns where the records from an offset on lie, once there are some.
func (p *pile) await(offset int64) (from, to int64) {
	p.grown.L.Lock()
	defer p.grown.L.Unlock()
	for offset >= p.batches*p.batchRecords {
		p.grown.Wait()
	}
	return offset / p.batchRecords * p.batchBytes, p.batches * p.batchBytes
}

// emptyFetch ends with the size of the records, and three empty lists of tags.
var emptyFetch = (&kmsg.FetchResponse{
	Version: fetchVersion, Topics: []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{kmsg.NewFetchResponseTopicPartition()}}},
}).AppendTo(nil)

func (v *visit) fetch(topic string, asked *kmsg.FetchRequestTopicPartition) error {
	const smallBytes = 32 << 10 // below which one write is cheaper than three calls
	p, err := v.pile(pileName{topic, asked.Partition})
	if err != nil {
		return err
	}
	from, to := p.await(asked.FetchOffset)
	size, tags := int(min(to-from, int64(asked.PartitionMaxBytes))), emptyFetch[len(emptyFetch)-3:]
	v.reply = kbin.AppendUvarint(append(v.reply, emptyFetch[:len(emptyFetch)-4]...), uint32(size)+1)
	if head := len(v.reply); size <= smallBytes {
		v.reply = slices.Grow(v.reply, size)[:head+size]
		_, err := p.file.ReadAt(v.reply[head:], from)
		return errors.Join(err, v.send(tags, 0))
	}
	file, err := os.Open(p.file.Name())
	if err != nil {
		return err
	}
	_, errSeek := file.Seek(from, io.SeekStart)
	errHead := v.send(nil, size+len(tags))
	_, errRecords := io.CopyN(v.stream, file, int64(size)) // by sendfile
	_, errTags := v.stream.Write(tags)
	return errors.Join(errSeek, errHead, errRecords, errTags, file.Close())
}
