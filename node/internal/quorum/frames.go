package quorum

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/crc32"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// The log is walMagic, a version byte, and frames:
//
//	uint32  CRC-32C of the rest of this header
//	uint32  CRC-32C of the payload
//	uint32  length of the payload
//	uint64  how much of the file was synced when the frame was written
//	payload a Raft message with a snapshot, entries and hard state; or nothing
//
// Since version 2 the first message also has the voter's id as its sender, and
// the charter in JSON as its context.
//
// The synced length is what tells a torn tail from damage: a bad frame that a
// later one vouches for was whole once. An empty frame follows each sync, so
// that the last decision is vouched for too.
const (
	walMagic         = "odradek raft\n"
	walVersion       = 2
	walHeaderBytes   = len(walMagic) + 1
	frameHeaderBytes = 20
)

// readFrames returns where the whole frames end.
func readFrames(data []byte, replay func(*pb.Message) error) (int, error) {
	if len(data) < walHeaderBytes || !bytes.HasPrefix(data, []byte(walMagic)) {
		return 0, errors.New("its header is damaged, or it is not a metadata log")
	}
	if version := data[len(walMagic)]; version < 1 || version > walVersion {
		return 0, fmt.Errorf("it has format version %d and this release reads up to %d; run a newer one", version, walVersion)
	}
	for at := walHeaderBytes; ; {
		payload, _, ok := parseFrame(data[at:])
		if !ok {
			if at == walHeaderBytes || vouchedFor(data, at) {
				return 0, fmt.Errorf("synced data is damaged at position %d; restore the file from a backup", at)
			}
			return at, nil
		}
		if len(payload) > 0 {
			m := &pb.Message{}
			err := proto.Unmarshal(payload, m)
			if err == nil {
				err = replay(m)
			}
			if err != nil {
				return 0, fmt.Errorf("position %d: %w", at, err)
			}
		}
		at += frameHeaderBytes + len(payload)
	}
}

// vouchedFor looks for a later frame that was written when position was synced.
func vouchedFor(data []byte, position int) bool {
	for at := position + 1; at < len(data); at++ {
		if _, synced, ok := parseFrame(data[at:]); ok && synced > int64(position) {
			return true
		}
	}
	return false
}

func checksum(p []byte) uint32 { return crc32.Checksum(p, crc32.MakeTable(crc32.Castagnoli)) }

func parseFrame(p []byte) (payload []byte, synced int64, ok bool) {
	if len(p) < frameHeaderBytes || binary.BigEndian.Uint32(p) != checksum(p[4:frameHeaderBytes]) {
		return nil, 0, false
	}
	size := int64(binary.BigEndian.Uint32(p[8:]))
	if size > int64(len(p)-frameHeaderBytes) {
		return nil, 0, false
	}
	payload = p[frameHeaderBytes:][:size]
	return payload, int64(binary.BigEndian.Uint64(p[12:])), binary.BigEndian.Uint32(p[4:]) == checksum(payload)
}

func appendFrame(dst, payload []byte, synced int64) []byte {
	var header [frameHeaderBytes]byte
	binary.BigEndian.PutUint32(header[4:], checksum(payload))
	binary.BigEndian.PutUint32(header[8:], uint32(len(payload)))
	binary.BigEndian.PutUint64(header[12:], uint64(synced))
	binary.BigEndian.PutUint32(header[:], checksum(header[4:]))
	return append(append(dst, header[:]...), payload...)
}
