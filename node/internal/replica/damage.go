package replica

import (
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
)

type (
	// A Stretch is batches for another machine to check.
	Stretch = log.Stretch
	// A Flaw is a batch that is not what was written.
	Flaw = log.Flaw
)

// Stretch is [log.Log.Stretch].
func (p *Partition) Stretch(offset kafka.Offset) (*Stretch, error) { return p.log.Stretch(offset) }

// Examine is [log.Log.Examine].
func (p *Partition) Examine(offset kafka.Offset) (*Flaw, error) { return p.log.Examine(offset) }

// Spare is [log.Log.Spare].
func (p *Partition) Spare(offset kafka.Offset) (record.Batch, error) { return p.log.Spare(offset) }

// Mend is [log.Log.Mend]. After an error, abandon the partition.
func (p *Partition) Mend(f *Flaw, spare record.Batch) (bool, error) { return p.log.Mend(f, spare) }
