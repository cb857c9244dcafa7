package world

import (
	"odradek/disksim"
	"odradek/netsim"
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

// network is one machine's env.Network. It tells the hooks when a listener accepts.
type network struct {
	*netsim.Sockets
	process *process
}

func (n network) Listen(address string) (env.Listener, error) {
	l, err := n.Sockets.Listen(address)
	if err != nil {
		return nil, err
	}
	return listener{l, n.process}, nil
}

type listener struct {
	env.Listener
	process *process
}

func (l listener) Accept(serve func(*env.Env, env.Conn) env.Machine) {
	if accepting := l.process.hooks.Accepting; accepting != nil {
		accepting(l.Port())
	}
	l.Listener.Accept(serve)
}
