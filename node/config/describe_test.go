package config

import (
	"fmt"
	"slices"
	"testing"
)

// summary writes an entry as "value source <- name=value source ...".
func summary(entries []Entry, name string) string {
	show := func(value *string, source Source) string {
		if value == nil {
			value = new("nil")
		}
		return *value + " " + map[Source]string{SourceTopic: "topic", SourceStaticBroker: "static", SourceDefault: "default"}[source]
	}
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		return "absent"
	}
	line := show(entries[i].Value, entries[i].Source)
	for _, synonym := range entries[i].Synonyms {
		line += fmt.Sprintf(" <- %s=%s", synonym.Name, show(synonym.Value, synonym.Source))
	}
	return line
}

func TestEntriesHaveKafkasSourcesAndSynonyms(t *testing.T) {
	server := mustLoad(t, "node.id=4", "log.retention.hours=100", "log.roll.ms=9", "ssl.key.password=secret", "plugin.token=secret")
	topic := server.DescribeTopic(overrides("segment.ms= 05", "min.cleanable.dirty.ratio=.10"))
	broker := server.Describe()
	for _, test := range []struct {
		entries    []Entry
		name, want string
	}{
		{topic, "segment.ms", "5 topic <- segment.ms=5 topic <- log.roll.ms=9 static <- log.roll.hours=168 default"},
		{topic, "min.cleanable.dirty.ratio", "0.1 topic <- min.cleanable.dirty.ratio=0.1 topic <- log.cleaner.min.cleanable.ratio=0.5 default"},
		{topic, "retention.ms", "360000000 default"},
		{topic, "max.message.bytes", "1048588 default <- message.max.bytes=1048588 default"},
		{topic, "remote.storage.enable", "false default"},
		{topic, "internal.segment.bytes", "absent"},
		{broker, "log.retention.hours", "100 static <- log.retention.hours=100 static <- log.retention.hours=168 default"},
		{broker, "log.retention.ms", "nil default"},
		{broker, "broker.id", "4 static <- broker.id=4 static <- broker.id=-1 default"},
		{broker, "num.io.threads", "6 default <- num.io.threads=6 default"},
		{broker, "ssl.key.password", "nil static <- ssl.key.password=nil static"},
		{broker, "plugin.token", "nil static <- plugin.token=nil static"},
	} {
		if got := summary(test.entries, test.name); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
	if len(topic) != 37 {
		t.Errorf("a topic has %d settings, and Kafka's has 37", len(topic))
	}
}
