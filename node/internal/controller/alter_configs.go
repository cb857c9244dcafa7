package controller

import (
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A resource is something that has settings, as a request names it.
type resource struct {
	kind kmsg.ConfigResourceType
	name string
}

// An alteration changes the settings of one resource, all or none.
type alteration struct {
	resource
	edits []kmsg.IncrementalAlterConfigsRequestResourceConfig
	// replace drops the settings that the edits do not name.
	replace bool
	err     *kafka.Error
}

// IncrementalAlterConfigs changes the settings that are named (KIP-339).
func (d *Decision) IncrementalAlterConfigs(req *kmsg.IncrementalAlterConfigsRequest) *kmsg.IncrementalAlterConfigsResponse {
	var asked []*alteration
	for _, r := range req.Resources {
		asked = append(asked, &alteration{resource: resource{r.ResourceType, r.ResourceName}, edits: r.Configs})
	}
	resp := kmsg.NewPtrIncrementalAlterConfigsResponse()
	for _, a := range d.alterAll(asked, req.ValidateOnly) {
		row := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: a.kind, ResourceName: a.name}
		row.ErrorCode, row.ErrorMessage = a.err.Wire()
		resp.Resources = append(resp.Resources, row)
	}
	return resp
}

// AlterConfigs replaces all settings of each resource.
func (d *Decision) AlterConfigs(req *kmsg.AlterConfigsRequest) *kmsg.AlterConfigsResponse {
	var asked []*alteration
	for _, r := range req.Resources {
		a := &alteration{resource: resource{r.ResourceType, r.ResourceName}, replace: true}
		for _, c := range r.Configs {
			a.edits = append(a.edits, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: c.Name, Value: c.Value})
		}
		asked = append(asked, a)
	}
	resp := kmsg.NewPtrAlterConfigsResponse()
	for _, a := range d.alterAll(asked, req.ValidateOnly) {
		row := kmsg.AlterConfigsResponseResource{ResourceType: a.kind, ResourceName: a.name}
		row.ErrorCode, row.ErrorMessage = a.err.Wire()
		resp.Resources = append(resp.Resources, row)
	}
	return resp
}

func (d *Decision) alterAll(asked []*alteration, validateOnly bool) []*alteration {
	asked, repeated := distinct(asked, func(a *alteration) resource { return a.resource })
	for _, a := range asked {
		switch {
		case repeated[a.resource]:
			a.err = kafka.InvalidRequest.Errorf("The request names this resource twice.")
		case a.kind == kmsg.ConfigResourceTypeTopic:
			a.err = d.alterTopic(a, validateOnly)
		case a.kind == kmsg.ConfigResourceTypeBroker:
			a.err = d.alterBroker(a, validateOnly)
		case a.kind == kmsg.ConfigResourceTypeGroupConfig:
			a.err = d.alterGroup(a, validateOnly)
		default:
			a.err = kafka.InvalidRequest.Errorf("Only topics, brokers and groups have settings in this release.")
		}
	}
	return asked
}

func everyPartition(*metadata.Topic, int32) bool { return true }

func (d *Decision) alterTopic(a *alteration, validateOnly bool) *kafka.Error {
	t := d.Topic(a.name)
	switch err := kafka.CheckTopicName(a.name); {
	case a.name == "":
		return kafka.InvalidRequest.Errorf("Topics have no common settings; set the brokers' defaults instead.")
	case err != nil:
		return err
	case t == nil:
		return kafka.UnknownTopicOrPartition.Errorf("There is no topic %q.", a.name)
	}
	altered := t.TopicRecord
	var err *kafka.Error
	if altered.Overrides, err = a.apply(t.Overrides, d.Local.DescribeTopic); err != nil {
		return err
	}
	if err := config.CheckTopic(altered.ConfigOverrides()); err != nil {
		return kafka.InvalidConfig.Errorf("%v", err)
	}
	if !validateOnly && !slices.Equal(altered.Overrides, t.Overrides) {
		d.record(metadata.Record{Topic: &altered})
		d.reviseAll([]*metadata.Topic{t}, everyPartition, nil)
	}
	return nil
}

// alterBroker takes the empty name for the defaults of the whole cluster.
func (d *Decision) alterBroker(a *alteration, validateOnly bool) *kafka.Error {
	id := kafka.NoBroker
	if a.name != "" {
		number, err := strconv.ParseUint(a.name, 10, 31)
		if id = kafka.BrokerID(number); err != nil || d.Broker(id) == nil || strconv.Itoa(int(id)) != a.name {
			return kafka.InvalidRequest.Errorf("There is no broker %q.", a.name)
		}
	}
	overrides, err := a.apply(d.Overrides(id), func(own []config.Override) []config.Entry {
		return d.Local.Altered(metadata.ForConfig(d.Overrides(kafka.NoBroker)), own).Describe()
	})
	if err != nil {
		return err
	}
	if err := config.CheckBroker(metadata.ForConfig(overrides), id == kafka.NoBroker); err != nil {
		return kafka.InvalidRequest.Errorf("%v", err)
	}
	if !validateOnly && !slices.Equal(overrides, d.Overrides(id)) {
		d.record(metadata.Record{Settings: &metadata.Settings{Broker: id, Overrides: overrides}})
		if id == kafka.NoBroker {
			d.reviseAll(d.allTopics(), everyPartition, nil)
		}
	}
	return nil
}

// These keep the groups that have settings within what ZooKeeper can list.
const (
	maxConfiguredGroups  = 10_000
	maxConfiguredIDBytes = 1024
)

func (d *Decision) alterGroup(a *alteration, validateOnly bool) *kafka.Error {
	if a.name == "" || len(a.name) > maxConfiguredIDBytes || !utf8.ValidString(a.name) {
		return kafka.InvalidRequest.Errorf("A group that has settings has an id of 1 to %d bytes of UTF-8.", maxConfiguredIDBytes)
	}
	if d.GroupOverrides(a.name) == nil && d.ConfiguredGroupCount() >= maxConfiguredGroups {
		return kafka.PolicyViolation.Errorf("%d groups have settings, which is the limit.", maxConfiguredGroups)
	}
	overrides, err := a.apply(d.GroupOverrides(a.name), d.Local.DescribeGroup)
	if err != nil {
		return err
	}
	if err := d.Local.CheckGroup(metadata.ForConfig(overrides)); err != nil {
		return kafka.InvalidConfig.Errorf("%v", err)
	}
	if !validateOnly && !slices.Equal(overrides, d.GroupOverrides(a.name)) {
		d.record(metadata.Record{Group: &metadata.GroupSettings{ID: a.name, Overrides: overrides}})
	}
	return nil
}

// apply returns the overrides after the edits. A list is edited from the value
// that describe says is in force.
func (a *alteration) apply(old []metadata.Override, describe func([]config.Override) []config.Entry) ([]metadata.Override, *kafka.Error) {
	values, named := map[string]string{}, map[string]bool{}
	if !a.replace {
		for _, o := range old {
			values[o.Name] = o.Value
		}
	}
	for _, e := range a.edits {
		switch {
		case named[e.Name]:
			return nil, kafka.InvalidRequest.Errorf("The request names the setting %q twice.", e.Name)
		case e.Op == kmsg.IncrementalAlterConfigOpDelete:
			delete(values, e.Name)
		case e.Value == nil:
			return nil, kafka.InvalidRequest.Errorf("The setting %q has a null value.", e.Name)
		case e.Op == kmsg.IncrementalAlterConfigOpSet:
			values[e.Name] = *e.Value
		case e.Op == kmsg.IncrementalAlterConfigOpAppend, e.Op == kmsg.IncrementalAlterConfigOpSubtract:
			list, err := config.EditList(describe(metadata.ForConfig(old)), e.Name, *e.Value, e.Op == kmsg.IncrementalAlterConfigOpAppend)
			if err != nil {
				return nil, kafka.InvalidConfig.Errorf("%v", err)
			}
			values[e.Name] = list
		default:
			return nil, kafka.InvalidRequest.Errorf("There is no operation %d on a setting.", e.Op)
		}
		if named[e.Name] = true; len(values[e.Name]) > maxValueBytes {
			return nil, kafka.InvalidConfig.Errorf("The value of %q is longer than %d bytes.", e.Name, maxValueBytes)
		}
	}
	return byName(values), nil
}

// maxValueBytes is the longest string that every version of DescribeConfigs can carry.
const maxValueBytes = 1<<15 - 1

func byName(values map[string]string) (sorted []metadata.Override) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		sorted = append(sorted, metadata.Override{Name: name, Value: values[name]})
	}
	return sorted
}
