package broker

import (
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// maxDescribedSettings bounds a reply, which is far larger than its request. It
// is enough for every setting of 5,000 topics. A long value counts as several.
const (
	maxDescribedSettings = 200_000
	bytesPerSetting      = 64
)

func (c *connection) describeConfigs(req *kmsg.DescribeConfigsRequest) {
	image, resp, described := c.image(), kmsg.NewPtrDescribeConfigsResponse(), 0
	for _, asked := range req.Resources {
		row := kmsg.NewDescribeConfigsResponseResource()
		row.ResourceType, row.ResourceName = asked.ResourceType, asked.ResourceName
		var entries []config.Entry
		var err *kafka.Error
		if described < maxDescribedSettings {
			entries, err = c.settingsOf(image, asked.ResourceType, asked.ResourceName)
		} else {
			err = kafka.PolicyViolation.Errorf("One request covers at most %d settings; ask for fewer resources at a time.", maxDescribedSettings)
		}
		for _, e := range entries {
			if described++; e.Value != nil {
				described += len(*e.Value) / bytesPerSetting
			}
		}
		row.ErrorCode, row.ErrorMessage = err.Wire()
		row.Configs = describeSettings(req, entries, asked.ConfigNames)
		resp.Resources = append(resp.Resources, row)
	}
	c.reply(resp)
}

func (c *connection) settingsOf(image *metadata.Image, kind kmsg.ConfigResourceType, name string) ([]config.Entry, *kafka.Error) {
	switch {
	case kind == kmsg.ConfigResourceTypeTopic:
		if err := kafka.CheckTopicName(name); err != nil {
			return nil, err
		}
		t := image.Topic(name)
		if t == nil {
			return nil, kafka.UnknownTopicOrPartition.Errorf("There is no topic %q.", name)
		}
		return image.Local.DescribeTopic(t.ConfigOverrides()), nil
	case kind == kmsg.ConfigResourceTypeGroupConfig && name == "":
		return nil, kafka.InvalidRequest.Errorf("The group's id is empty.")
	case kind == kmsg.ConfigResourceTypeGroupConfig:
		return image.Local.DescribeGroup(metadata.ForConfig(image.GroupOverrides(name))), nil
	case kind != kmsg.ConfigResourceTypeBroker:
		return nil, kafka.InvalidRequest.Errorf("Only topics, brokers and groups have settings in this release.")
	case name == "": // the defaults that were set for the whole cluster while it ran
		return config.DescribeCluster(metadata.ForConfig(image.Overrides(kafka.NoBroker))), nil
	case name != strconv.Itoa(int(c.broker.id)):
		return nil, kafka.InvalidRequest.Errorf("This is broker %d, and it describes only itself.", c.broker.id)
	}
	return image.Local.Describe(), nil
}

// describeSettings returns the entries with these names, or all if there are no names.
func describeSettings(req *kmsg.DescribeConfigsRequest, entries []config.Entry, names []string) (rows []kmsg.DescribeConfigsResponseResourceConfig) {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	for _, e := range entries {
		if len(names) > 0 && !wanted[e.Name] {
			continue
		}
		source := kmsg.ConfigSource(e.Source)
		row := kmsg.DescribeConfigsResponseResourceConfig{
			Name: e.Name, Value: e.Value, ReadOnly: e.ReadOnly, IsSensitive: e.Sensitive,
			Source: source, IsDefault: source == kmsg.ConfigSourceDefaultConfig, ConfigType: kmsg.ConfigType(e.Type),
		}
		if req.IncludeDocumentation {
			row.Documentation = new(e.Doc)
		}
		if req.IncludeSynonyms {
			for _, s := range e.Synonyms {
				row.ConfigSynonyms = append(row.ConfigSynonyms, kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{
					Name: s.Name, Value: s.Value, Source: kmsg.ConfigSource(s.Source),
				})
			}
		}
		rows = append(rows, row)
	}
	return rows
}
