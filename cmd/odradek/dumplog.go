package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/multierr"

	"odradek/node/segment"
)

// dumpLog prints segment files in the format of kafka-dump-log.sh.
type dumpLog struct {
	files              []string
	printDataLog       bool
	deepIteration      bool
	indexSanityCheck   bool
	verifyIndexOnly    bool
	skipRecordMetadata bool
	maxBytes           int64

	out io.Writer
}

func newDumpLogCommand() *cobra.Command {
	var d dumpLog
	command := &cobra.Command{
		Use:   "dump-log --files FILE[,FILE...]",
		Short: "Print and check the files of a log segment",
		Long: "Print and check .log, .index, .timeindex and .txnindex files, Odradek's or Apache Kafka's.\n" +
			"The exit status is 1 if any of them is damaged.",
		Example: "  odradek dump-log --print-data-log --files data/orders-0/00000000000000000000.log",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return d.run(command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&d.files, "files", nil, "the data and index files, separated by commas")
	flags.BoolVar(&d.printDataLog, "print-data-log", false, "print each record with its key and value")
	flags.BoolVar(&d.deepIteration, "deep-iteration", false, "print each record, not only each batch")
	flags.BoolVar(&d.indexSanityCheck, "index-sanity-check", false, "only check that an index is well formed")
	flags.BoolVar(&d.verifyIndexOnly, "verify-index-only", false, "check an index against its log without printing it")
	flags.BoolVar(&d.skipRecordMetadata, "skip-record-metadata", false, "leave out a record's offset, timestamp and sizes")
	flags.Int64Var(&d.maxBytes, "max-bytes", math.MaxInt32, "read at most so many bytes of each .log file")
	flags.Int("max-message-size", 5<<20, "accepted for Kafka's sake: a batch of any size is read")
	return command
}

func (d *dumpLog) run(stdout, stderr io.Writer) (err error) {
	switch {
	case len(d.files) == 0:
		return usagef("--files is required")
	case d.maxBytes < 0:
		return usagef("--max-bytes must not be negative")
	}
	out := bufio.NewWriter(stdout)
	d.out = out
	failed := 0
	for _, path := range d.files {
		fmt.Fprintln(out, "Dumping", path)
		problems := d.dumpFile(path)
		if err := out.Flush(); err != nil {
			return err
		}
		if errors.Is(problems, errUnknownFile) {
			fmt.Fprintln(stderr, "Ignoring unknown file", path)
		} else if problems != nil {
			failed++
			for _, problem := range multierr.Errors(problems) {
				fmt.Fprintf(stderr, "%s: %v\n", path, problem)
			}
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d files are damaged or cannot be read", failed, len(d.files))
	}
	return nil
}

var errUnknownFile = errors.New("not a file of a segment")

func (d *dumpLog) dumpFile(path string) error {
	suffix := filepath.Ext(path)
	if !slices.Contains([]string{segment.DataSuffix, segment.OffsetIndexSuffix, segment.TimeIndexSuffix, segment.AbortIndexSuffix}, suffix) {
		return errUnknownFile
	}
	digits, _, _ := strings.Cut(filepath.Base(path), ".")
	base, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return errors.New("the file's name does not start with its base offset")
	}
	switch suffix {
	case segment.OffsetIndexSuffix:
		return d.dumpOffsetIndex(path, base)
	case segment.TimeIndexSuffix:
		return d.dumpTimeIndex(path, base)
	case segment.AbortIndexSuffix:
		return d.dumpAbortIndex(path, base)
	default:
		return readSegment(path, d.maxBytes, func(log *segment.Reader, sizeBytes int64, whole bool) error {
			return d.dumpBatches(log, filepath.Base(path), base, sizeBytes, whole)
		})
	}
}

// readSegment calls use with the first maxBytes of a .log file, and says whether that is all of it.
func readSegment(path string, maxBytes int64, use func(log *segment.Reader, sizeBytes int64, whole bool) error) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer multierr.AppendInvoke(&err, multierr.Close(file))
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := min(info.Size(), maxBytes)
	return use(segment.NewReader(file, size), size, size == info.Size())
}
