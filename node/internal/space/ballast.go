package space

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/wholefile"
)

const (
	ballastName = "__odradek_ballast"
	pieces      = 16
	// maxBallastBytes is reached with the default reserve.
	maxBallastBytes = 32 << 20
	// roomyBytes is more than a program fills between two calls of [Load]. A disk with that much free holds no ballast.
	roomyBytes = 8 << 30
)

func ballastBytes(reserve int64) int64 { return min(reserve/4, maxBallastBytes) }

func ballastDir(dir string) string { return dir + "/" + ballastName }

func ballastLeft(disk env.Disk, dir string, reserve int64) int64 {
	left, _ := disk.List(ballastDir(dir)) // what cannot be listed cannot be given up
	return int64(len(left)) * (ballastBytes(reserve) / pieces)
}

// Load adds the pieces that a directory's ballast lacks, if they are needed and there is room for them.
func Load(e *env.Env, settings *config.Server, dir string, s env.Space) error {
	reserve := Reserve(settings, s)
	total := ballastBytes(reserve)
	if total < pieces || s.FreeBytes > roomyBytes || s.FreeBytes < reserve+2*total {
		return nil
	}
	have, err := e.Disk.List(ballastDir(dir))
	if errors.Is(err, fs.ErrNotExist) {
		err = e.Disk.MkdirAll(ballastDir(dir))
	}
	var noise []byte // which no file system compresses
	for i := 0; i < pieces && err == nil; i++ {
		if name := strconv.Itoa(i); !slices.Contains(have, env.Entry{Name: name}) {
			for x := uint64(1); int64(len(noise)) < total/pieces; x = x*6364136223846793005 + 1442695040888963407 {
				noise = binary.BigEndian.AppendUint32(noise, uint32(x>>32))
			}
			err = wholefile.Replace(e.Disk, ballastDir(dir)+"/"+name, noise)
		}
	}
	if err != nil || noise == nil {
		return err
	}
	return e.Disk.SyncNow(ballastDir(dir), dir)
}

// shed gives up a piece, and reports whether there was one. Several machines may do so at once.
func shed(disk env.Disk, dir string) bool {
	left, _ := disk.List(ballastDir(dir))
	return slices.ContainsFunc(left, func(piece env.Entry) bool { return disk.Remove(ballastDir(dir)+"/"+piece.Name) == nil })
}
