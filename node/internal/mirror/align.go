package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
)

const (
	maxBatchBytes = 1 << 20

	sizeKey, stampKey, ageKey = "max.message.bytes", "message.timestamp.type", "message.timestamp.before.max.ms"
)

// settings are a topic's.
type settings map[string]setting

type setting struct {
	value string
	own   bool // and not a default of the brokers
}

func (s settings) equal(other settings) bool { return maps.Equal(s, other) }

// number is 0 for a setting that is missing.
func (s settings) number(key string) int {
	n, _ := strconv.Atoi(s[key].value)
	return n
}

// changes are values to set, or nil for a setting that is to take its default.
type changes map[string]*string

func (c *cluster) settings(topic string, done func(settings, error)) {
	found := settings{}
	request := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}}}
	ask(c, "", request, func(err error) { done(found, err) }, func(response *kmsg.DescribeConfigsResponse) (err error) {
		for _, resource := range response.Resources {
			err = verdict(resource.ErrorCode, resource.ErrorMessage)
			for _, row := range resource.Configs {
				if row.Value != nil && !row.ReadOnly && !row.IsSensitive {
					found[row.Name] = setting{*row.Value, row.Source == kmsg.ConfigSourceDynamicTopicConfig}
				}
			}
		}
		return explain(err, "DescribeConfigs on the topic")
	})
}

func (c *cluster) alter(topic string, wanted changes, done func(error)) {
	if len(wanted) == 0 {
		done(nil)
		return
	}
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		row := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Op: kmsg.IncrementalAlterConfigOpSet, Value: wanted[key]}
		if row.Value == nil {
			row.Op = kmsg.IncrementalAlterConfigOpDelete
		}
		resource.Configs = append(resource.Configs, row)
	}
	request := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}}
	ask(c, "", request, done, func(response *kmsg.IncrementalAlterConfigsResponse) (err error) {
		for _, row := range response.Resources {
			err = verdict(row.ErrorCode, row.ErrorMessage)
		}
		return explain(err, "AlterConfigs on the topic")
	})
}

func adviseOnSettings(err error) error {
	if errors.Is(err, kerr.InvalidConfig) {
		return fmt.Errorf("%w; config.properties.exclude leaves a setting out", err)
	}
	return err
}

// syncs leaves out what names the source's brokers, and what Kafka 4 no longer has.
func (r *route) syncs(key string) bool {
	return !matches(r.unsynced, key) && !strings.HasSuffix(key, ".throttled.replicas") && !slices.Contains([]string{
		config.KeepOffsets, "message.format.version", "message.downconversion.enable", "message.timestamp.difference.max.ms",
	}, key)
}

// hold adds what lets a copy take old records with their timestamps. A topic that keeps offsets does so anyway.
func hold(wanted changes) {
	wanted[stampKey], wanted[ageKey] = new("CreateTime"), nil
}

func (r *route) firstSettings(source settings, keepsOffsets bool) map[string]string {
	wanted, first := changes{}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(source)) {
		if source[key].own && r.syncs(key) {
			wanted[key] = new(source[key].value)
		}
	}
	if keepsOffsets {
		wanted[config.KeepOffsets] = new("true")
	} else {
		hold(wanted)
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if wanted[key] != nil {
			first[key] = *wanted[key]
		}
	}
	return first
}

// alignment returns what makes a copy's settings its source's. While it is held, it goes on taking all that the source has taken.
func (r *route) alignment(topic string, source, target settings, held bool) changes {
	wanted := changes{}
	for _, key := range slices.Sorted(maps.Keys(source)) {
		_, known := target[key]
		switch s := source[key]; {
		case r.settingsEvery == 0 || !r.syncs(key):
		case s.own, known && (r.sourceDefaults || key == sizeKey):
			wanted[key] = new(s.value)
		case topic != r.schemasTopic: // which the brokers make safer than their defaults
			wanted[key] = nil
		}
	}
	if _, decided := wanted[stampKey]; !decided {
		wanted[stampKey] = nil
	}
	for _, key := range []string{stampKey, ageKey} { // which the creation may have left out
		if source[key].own && r.syncs(key) {
			wanted[key] = new(source[key].value)
		}
	}
	if held {
		hold(wanted)
	}
	if source.number(sizeKey) <= target.number(sizeKey) { // an operator may have raised it for a record that compresses worse
		delete(wanted, sizeKey)
	}
	maps.DeleteFunc(wanted, func(key string, value *string) bool {
		return value == nil && !target[key].own || value != nil && target[key].value == *value && (target[key].own || !source[key].own)
	})
	return wanted
}

// align is due now and then, and at each survey for a topic that has a trouble.
func (k *tending) align(done func(error)) {
	t := k.topic
	if t.settings != nil && k.now() < t.alignAt && !slices.ContainsFunc(t.lanes, func(l *lane) bool { return k.troubles[l.place()].Why != "" }) {
		done(nil)
		return
	}
	k.source.settings(k.from.Name, with(done, func(source settings) {
		k.target.settings(k.to.Name, with(done, func(target settings) {
			if t.link.KeepsOffsets && target[config.KeepOffsets].value != "true" {
				t.stop()
				done(refusef("%s at %s has been opened to producers, as it no longer has %s", k.to.Name, k.target.alias, config.KeepOffsets))
				return
			}
			wanted := k.alignment(k.to.Name, source, target, !t.link.KeepsOffsets)
			k.target.alter(k.to.Name, wanted, func(err error) { done(k.aligned(target, len(wanted) > 0, err)) })
		}))
	}))
}

func (k *tending) aligned(target settings, changed bool, err error) error {
	t := k.topic
	// Before the first record, the leaders get time to hear of a change.
	if err != nil || changed && t.settings == nil && !t.altered {
		t.altered = t.altered || err == nil
		return adviseOnSettings(orAgain(err))
	}
	limit := maxBatchBytes
	for _, key := range []string{sizeKey, "segment.bytes", "internal.segment.bytes"} {
		limit = min(limit, cmp.Or(max(target.number(key), 0), math.MaxInt))
	}
	t.settings, t.batchBytes, t.alignAt = target, limit-limit/8, env.Never
	if k.settingsEvery > 0 {
		t.alignAt = k.now().Add(k.settingsEvery)
	}
	return nil
}
