// Package mirror copies topics, their settings and ACLs, and the offsets of their groups between
// clusters of Odradek or Apache Kafka. Its programs run under realio.Run, and in the simulator.
// docs/mirror.md says what they promise.
//
// The package is pure. Of Odradek it imports env, config, client and internal/mirror.
package mirror

import (
	"odradek/node/client"
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/mirror"
)

// ErrFenced is what a program halts with when later copies of it have taken its flows over.
var ErrFenced = mirror.ErrFenced

type (
	// A Report is how far a flow has come.
	Report = mirror.Report
	// A Progress is how far one of its partitions has.
	Progress = mirror.Progress
)

// A Mirror is one or more flows, each from a source to a target.
type Mirror struct{ settings *mirror.Settings }

// Load reads MirrorMaker 2's properties, of which a later one wins. If targets are named, it keeps only the
// flows into those. The notices are about keys that have no effect. An error is all that is wrong, each after its origin.
//
// Secure completes the options of each client from its cluster's security settings, as realio.Secure does.
func Load(properties []config.Property, targets []string, secure func(client.Options, config.Route) (client.Options, error)) (_ Mirror, notices []string, _ error) {
	settings, notices, err := mirror.Load(properties, targets)
	if err == nil {
		err = settings.Secure(secure)
	}
	return Mirror{settings}, notices, err
}

// Copy runs the flows until it is stopped.
func (m Mirror) Copy() env.Program { return m.settings.Copy(false) }

// Finish runs them until the source's topics and groups stand still and are copied. Then it
// ends the mirroring of those topics for good, opens the copies to producers, and halts.
func (m Mirror) Finish() env.Program { return m.settings.Copy(true) }

// Inspect tells of each flow, whether or not it runs, and halts. It writes to neither cluster.
func (m Mirror) Inspect(tell func(Report)) env.Program { return m.settings.Inspect(tell) }
