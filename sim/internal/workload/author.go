package workload

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// An author uses the schema registry, at another broker each time. It registers schemas that
// are kept, some of them at once with the others, and drafts that it deletes again.
type author struct {
	*agent
	caller    caller
	addresses []string
	written   int      // schemas, to make each unique
	script    []func() // what it has yet to do
	what      string   // that it waits for
}

func (l *Workload) startAuthor(name string, settings plan.Author) {
	a := &author{addresses: l.plan.Registry(), caller: caller{secured: l.plan.Secured(), timeout: settings.Timeout}}
	a.agent = l.addAgent(name, plan.Client{Every: settings.Every}, client.Options{}, a)
	a.aside, l.catalog.authors = &a.caller, append(l.catalog.authors, a)
	a.start()
}

func (a *author) waiting() string {
	if len(a.script) == 0 && a.caller.done == nil {
		return ""
	}
	return a.what
}

func (a *author) act() {
	if a.caller.env = a.env; a.caller.done != nil {
		return
	}
	if len(a.script) == 0 && !a.winding {
		a.script = a.drawScript()
	}
	if len(a.script) > 0 {
		a.script[0]()
	}
}

func (a *author) drawScript() []func() {
	a.written++
	own, kept := a.host.Name+"_"+strconv.Itoa(a.written), a.catalog.kept
	switch draw := a.random.IntN(8); {
	case draw < 2 || len(kept) == 0: // whoever is at this step now draws the same
		return []func(){a.keep("", "shared"+strconv.Itoa(a.random.IntN(2)), "all_"+strconv.Itoa(len(kept)))}
	case draw < 4:
		draft := &version{Subject: own, Text: textOf(own + "_draft")}
		return []func(){a.keep("", own, own), a.register("", own, own+"_draft", func(id int) { draft.ID = id }), a.withdraw(draft), a.purge(own)}
	case draw < 7: // the last are the likeliest to be unknown somewhere
		return []func(){a.fetch(kept[max(len(kept)-1-a.random.IntN(3), 0)])}
	}
	return []func(){a.list("", func([]version) {})}
}

// ask makes the script's next request, at any broker if it names none. After a failure that may pass, that is made again if it is safe to.
func (a *author) ask(address, request, body string, repeatable bool, answered func(status int, body string)) {
	if address == "" {
		address = a.addresses[a.random.IntN(len(a.addresses))]
	}
	a.what = request + " at " + address
	a.catalog.requests++
	a.caller.call(address, request, body, func(status int, body string) {
		a.world.Tracef(a.host.Name, "%s: %d %.200s", a.what, status, body)
		switch {
		case status != noAnswer && status < 500:
			a.script = a.script[1:]
			answered(status, body)
		case !repeatable:
			a.script = slices.Delete(a.script, 0, min(2, len(a.script))) // with the step that rests on it
		}
		if a.winding {
			a.actSoon(20 * time.Millisecond)
		}
	})
}

// decode reports whether an answer is a success, which it must be unless the registry may have lost something.
func decode[T any](a *author, status int, body string, into *T) bool {
	if status == 200 && json.Unmarshal([]byte(body), into) == nil {
		return true
	}
	if a.intact() {
		a.fail("refused", "%s: %d %s", a.what, status, body)
	}
	return false
}

// textOf makes a schema that is compatible with all others.
func textOf(field string) string {
	return `{"type":"record","name":"R","fields":[{"name":"` + field + `","type":"int","default":0}]}`
}

func (a *author) register(address, subject, field string, done func(id int)) func() {
	return func() {
		a.ask(address, "POST /subjects/"+subject+"/versions", fmt.Sprintf(`{"schema":%q}`, textOf(field)), true, func(status int, body string) {
			if v := (version{Text: textOf(field)}); decode(a, status, body, &v) {
				a.seeID(v)
				done(v.ID)
			}
		})
	}
}

func (a *author) keep(address, subject, field string) func() {
	return a.register(address, subject, field, func(id int) { a.seeKept(version{Subject: subject, ID: id, Text: textOf(field)}) })
}

// withdraw must delete only the draft, though it does not name it.
func (a *author) withdraw(draft *version) func() {
	return func() {
		a.ask("", "DELETE /subjects/"+draft.Subject+"/versions/latest", "", false, func(status int, body string) {
			if decode(a, status, body, &draft.Number) {
				a.catalog.withdrawn = append(a.catalog.withdrawn, *draft)
			}
		})
	}
}

// purge takes the draft's record away, which often has the highest id.
func (a *author) purge(subject string) func() {
	return func() {
		a.ask("", "DELETE /subjects/"+subject+"/versions/2?permanent=true", "", true, func(int, string) {})
	}
}

func (a *author) fetch(want version) func() {
	return func() {
		a.ask("", "GET /schemas/ids/"+strconv.Itoa(want.ID), "", true, func(status int, body string) {
			if got := (version{ID: want.ID}); status == 404 && a.intact() {
				a.fail("lost-schema", "%s: the id was given to %s, and is not found", a.what, want.Text)
			} else if decode(a, status, body, &got) {
				a.seeID(got)
			}
		})
	}
}

func (a *author) list(address string, done func([]version)) func() {
	return func() {
		owed, prefix := a.catalog.acknowledged, ""
		if address == "" { // all of them would be most of a run's bytes
			prefix, _, _ = strings.Cut(owed.kept[len(owed.kept)-1].Subject, "_")
		}
		if !a.oracle.Current() { // a deposed leader may be asked
			owed = acknowledged{}
		}
		a.ask(address, "GET /schemas?subjectPrefix="+prefix, "", true, func(status int, body string) {
			var listed []version
			if decode(a, status, body, &listed) {
				a.seeListing(listed, owed, prefix)
				done(listed)
			}
		})
	}
}

// audit has each broker take a write, and then show just what is committed.
func (a *author) audit() {
	a.caller.timeout = time.Minute
	for i, address := range a.addresses {
		a.script = append(a.script, a.keep(address, "audit", "audit_"+strconv.Itoa(i)))
	}
	for _, address := range a.addresses {
		a.script = append(a.script, a.compare(address))
	}
	a.soon(func() { a.actSoon(0) })
}

func (a *author) compare(address string) func() {
	return func() {
		before := a.oracle.End(schemasPartition)
		a.list(address, func(listed []version) {
			if a.oracle.End(schemasPartition) == before {
				a.checkAgainstLog(listed)
			} else { // a request that was given up on has arrived
				a.script = append(a.script, a.compare(address))
			}
		})()
	}
}
