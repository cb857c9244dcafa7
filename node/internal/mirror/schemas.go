package mirror

import (
	"encoding/json"

	"odradek/node/client"
)

// A registry serves whatever its topic holds, so a copy of that keeps the ids. But records of two
// registries in one topic would give one id to two schemas. So the copy is read before each
// batch, and again before that is committed, and must have gained nothing but a registry's barriers.

func (s *session) refuseOwnSchemas(r client.Record) error {
	var key struct {
		Type string `json:"keytype"`
	}
	if json.Unmarshal(r.Key, &key) == nil && key.Type == "NOOP" {
		return nil
	}
	return refusef("the registry of %s has schemas or settings of its own (at offset %d), whose ids could clash with the source's; "+
		"if another mirror has copied them, leave %s to that one; or else register only at %s until the mirror is finished, and begin with an unused registry",
		s.target.alias, r.Offset, s.schemasTopic, s.source.alias)
}

// vet approves the next batch. It matters to a registry that reads what is not committed.
func (l *lane) vet() {
	if l.vetting {
		return
	}
	l.vetting = true
	from := l.checkpoint.TargetEnd
	l.target.scanOn(l.to, &from, l.refuseOwnSchemas, func(err error) {
		if l.vetting, l.approved = false, err == nil; err != nil {
			l.rest(err)
		}
		l.offer()
	})
}

func (r *round) checkSchemas(done func(error)) {
	forEach(r.loads, 1, func(k *load, done func(error)) {
		if b := k.batches[0]; k.topic.holdsSchemas && len(b.records) > 0 {
			r.target.scan(k.to, k.checkpoint.TargetEnd, b.at, r.refuseOwnSchemas, done)
		} else {
			done(nil)
		}
	}, done)
}
