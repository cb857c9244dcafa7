package workload

import (
	"encoding/json"
	"slices"
	"strings"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

var schemasPartition = client.Partition{Topic: plan.SchemasTopic}

// A version has the names of the registry's API, and of the values in its topic.
type version struct {
	Subject string `json:"subject"`
	Number  int    `json:"version"`
	ID      int    `json:"id"`
	Text    string `json:"schema"`
	Deleted bool   `json:"deleted"`
}

// A catalog is all that the authors have been told. Each answer is judged as it comes.
type catalog struct {
	authors  []*author
	requests int

	texts map[int]string // by id, for ever
	ids   map[string]int // by text, of those that are kept
	acknowledged
}

// acknowledged only grows, so a copy is what was so at one time.
type acknowledged struct {
	kept      []version // that nobody deletes; without their numbers
	withdrawn []version
}

// intact reports whether the plan's faults have stayed within what _schemas survives.
func (a *author) intact() bool { return !a.oracle.MayHaveLost(schemasPartition) }

func (a *author) seeID(v version) {
	if text, known := a.catalog.texts[v.ID]; known && text != v.Text && a.intact() {
		a.fail("reused-id", "%s: the id %d is that of %s, and was that of %s", a.what, v.ID, v.Text, text)
	}
	if id, known := a.catalog.ids[v.Text]; known && id != v.ID && a.intact() {
		a.fail("changed-id", "%s: %s has the id %d, and had %d", a.what, v.Text, v.ID, id)
	}
	a.catalog.texts[v.ID] = v.Text
}

func (a *author) seeKept(v version) {
	a.catalog.ids[v.Text], a.catalog.kept = v.ID, append(a.catalog.kept, v)
}

// seeListing requires all that is owed of the subjects with a prefix.
func (a *author) seeListing(listed []version, owed acknowledged, prefix string) {
	shown := map[version]bool{}
	for _, v := range listed {
		if a.seeID(v); slices.Contains(owed.withdrawn, v) && a.intact() {
			a.fail("undead-schema", "%s: it lists version %d of %s, whose deletion was acknowledged", a.what, v.Number, v.Subject)
		}
		shown[version{Subject: v.Subject, ID: v.ID, Text: v.Text}] = true
	}
	for _, v := range owed.kept {
		if strings.HasPrefix(v.Subject, prefix) && !shown[v] && a.intact() {
			a.fail("lost-schema", "%s: the listing lacks the id %d under %s, which was acknowledged", a.what, v.ID, v.Subject)
		}
	}
}

// checkAgainstLog holds even after an allowed loss, when a broker must forget what the log has.
// Compaction may then have taken a record whose successor is lost, so less is required.
func (a *author) checkAgainstLog(listed []version) {
	var live []version
	ever := map[version]bool{}
	for _, r := range a.oracle.CommittedRecords(schemasPartition) {
		var key, value version
		if json.Unmarshal(r.Key, &key) != nil || key.Number == 0 {
			continue
		}
		live = slices.DeleteFunc(live, func(v version) bool { return v.Subject == key.Subject && v.Number == key.Number })
		if json.Unmarshal(r.Value, &value) == nil && !value.Deleted {
			live, ever[value] = append(live, value), true
		}
	}
	for _, v := range listed {
		if !ever[v] || a.intact() && !slices.Contains(live, v) {
			a.fail("registry-diverged", "%s: it lists %+v, which %s does not hold", a.what, v, plan.SchemasTopic)
		}
	}
	if len(listed) != len(live) && a.intact() {
		a.fail("registry-diverged", "%s: it lists %d versions, and %s holds %d", a.what, len(listed), plan.SchemasTopic, len(live))
	}
}
