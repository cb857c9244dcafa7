package world

import (
	"odradek/disksim"
	"odradek/node/env"
)

// disk is one machine's env.Disk. It gives the disk's background jobs a duration.
type disk struct {
	*disksim.Disk
	machine *machine
}

func (d disk) Sync(token env.Token, paths ...string) {
	d.machine.mustBeRunning("Sync")
	d.Disk.Sync(token, paths...)
	d.finishLater()
}

func (d disk) Discard(path string) {
	d.Disk.Discard(path)
	d.finishLater()
}

func (d disk) finishLater() {
	pending := d.Pending()
	job, h := pending[len(pending)-1], d.machine.process.host
	h.world.After(d.machine.charged+UpTo(h.diskRandom, h.hardware.Sync), func() {
		if event, ok := job.Finish(); ok {
			d.machine.Notify(event)
		}
	})
}
