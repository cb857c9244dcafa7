package log

import (
	"fmt"
	"strconv"

	"odradek/node/internal/kafka"
)

// The suffixes of a segment's files.
const (
	DataSuffix        = ".log"
	OffsetIndexSuffix = ".index"
	TimeIndexSuffix   = ".timeindex"
	AbortIndexSuffix  = ".txnindex"
)

// What is added to those names, as in Kafka: see [Cleaning].
const (
	cleanedSuffix = ".cleaned"
	swapSuffix    = ".swap"
	deletedSuffix = ".deleted"
)

// The other files of a partition's directory.
const (
	metadataName   = "partition.metadata"
	checkpointName = "recovery-point"
	draftName      = checkpointName + ".tmp"
	syncedEndName  = "synced-end"
	cuttingName    = "cut-in-progress"
	// thinnedName says that the log may begin above offset 0, and may have gaps.
	thinnedName = "thinned"
	// kafkaEpochsName is never written here, so it gives away a directory of Apache Kafka's.
	kafkaEpochsName = "leader-epoch-checkpoint"
)

const offsetDigits = 20

func segmentStem(base kafka.Offset) string { return fmt.Sprintf("%0*d", offsetDigits, base) }

// parseFileName splits the name of one of a segment's files.
func parseFileName(name string) (base kafka.Offset, suffix string, ok bool) {
	if len(name) < offsetDigits {
		return 0, "", false
	}
	number, err := strconv.ParseUint(name[:offsetDigits], 10, 63)
	suffix = name[offsetDigits:]
	known := suffix == DataSuffix || suffix == OffsetIndexSuffix || suffix == TimeIndexSuffix || suffix == AbortIndexSuffix
	return kafka.Offset(number), suffix, err == nil && known
}
