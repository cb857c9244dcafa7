package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// String is the text that [Parse] reads. It leaves out what has its default.
func (p *Plan) String() string {
	var text strings.Builder
	fmt.Fprintln(&text, "version", version)
	for _, f := range p.headFields() {
		if f.name != "quorum" || !p.OnZooKeeper() {
			fmt.Fprintln(&text, f.name, f.get())
		}
	}
	fmt.Fprintf(&text, "\nnetwork%s\n", differences("=", networkFields(&p.Network), networkFields(&defaultPlan().Network)))
	if p.printCluster(&text); p.Far != nil {
		p.printFar(&text)
	}
	for _, s := range p.Steps {
		fmt.Fprintln(&text, s)
	}
	for _, s := range p.Expect {
		fmt.Fprintln(&text, "expect", s)
	}
	return text.String()
}

func (p *Plan) printCluster(text *strings.Builder) {
	if p.OnZooKeeper() {
		fmt.Fprintf(text, "zookeeper%s\n", differences("=", p.ZooKeeper.fields(), new(defaultZooKeeper()).fields()))
	}
	if p.Secured() {
		fmt.Fprintf(text, "security%s\n", differences("=", p.Security.fields(), new(defaultSecurity()).fields()))
	}
	for i, n := range p.Nodes {
		fmt.Fprintf(text, "node %d%s\n", i+1, differences("=", n.fields(), new(defaultNode()).fields()))
	}
	for _, s := range p.Settings {
		fmt.Fprintf(text, "set %s=%s\n", s.Key, s.Value)
	}
	text.WriteString("\n")
	for _, t := range p.Topics {
		fmt.Fprintf(text, "topic %s%s", t.Name, differences("=", t.fields(), new(defaultTopic()).fields()))
		for _, key := range slices.Sorted(maps.Keys(t.Settings)) {
			fmt.Fprintf(text, " %s=%s", key, t.Settings[key])
		}
		text.WriteString("\n")
	}
	fmt.Fprintf(text, "admin%s\n", differences("=", p.Admin.fields(), new(defaultClient()).fields()))
	if p.Janitor != nil {
		fmt.Fprintf(text, "janitor%s\n", differences("=", p.Janitor.pace(), new(defaultClient()).pace()))
	}
	for _, producer := range p.Producers {
		fmt.Fprintf(text, "producer%s\n", differences("=", producer.fields(), new(defaultProducer()).fields()))
	}
	for _, fetcher := range p.Fetchers {
		fmt.Fprintf(text, "fetcher%s\n", differences("=", fetcher.fields(), new(defaultFetcher()).fields()))
	}
	for _, a := range p.Authors {
		fmt.Fprintf(text, "author%s\n", differences("=", a.fields(), new(defaultAuthor()).fields()))
	}
	for _, m := range p.Members {
		fmt.Fprintln(text, m)
	}
	for _, w := range p.Writers {
		fmt.Fprintln(text, w)
	}
	for _, s := range p.Streamers {
		fmt.Fprintln(text, s)
	}
	for _, m := range p.Mirrors {
		fmt.Fprintf(text, "mirror%s\n", differences("=", m.fields(), new(defaultMirror()).fields()))
	}
	for _, t := range p.Tenants {
		fmt.Fprintf(text, "tenant%s\n", differences("=", t.fields(), new(defaultTenant()).fields()))
	}
	for _, h := range p.Hogs {
		fmt.Fprintf(text, "hog%s\n", differences("=", h.fields(), new(defaultHog()).fields()))
	}
	text.WriteString("\n")
}

func (s Step) String() string {
	text := fmt.Sprint("at ", s.At)
	if s.Then {
		text = "then"
	}
	if s.Far {
		text += " " + farWord
	}
	if text += " " + string(s.Kind); s.Target.Who != Nobody {
		text += " " + s.Target.String()
	}
	return text + differences(" ", s.fields(), new(defaultStep(s.Kind)).fields())
}

func differences(separator string, fields, defaults []field) string {
	var text strings.Builder
	for i, f := range fields {
		if value := f.get(); value != defaults[i].get() {
			text.WriteString(" " + f.name + separator + value)
		}
	}
	return text.String()
}
