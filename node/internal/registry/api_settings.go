package registry

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"odradek/node/internal/acl"
	"odradek/node/internal/http1"
)

const maxSettings = 100_000

func (c *call) has(kind keyType) bool {
	return c.subject == "" || c.settings[settingKey{kind, c.subject}] != nil
}

func (c *call) change(kind keyType, changes choices) *http1.Error {
	if !c.has(kind) && len(c.settings) >= maxSettings {
		return http1.Errorf(TooLarge, "The registry has its limit of %d settings for subjects.", maxSettings)
	}
	c.Records = append(c.Records, c.set(settingKey{kind, c.subject}, changes))
	return nil
}

func (c *call) getConfig() *http1.Error {
	if !c.has(configKeys) && !c.flag("defaultToGlobal") {
		return http1.Errorf(levelNotConfigured, "Subject '%s' has no compatibility level of its own.", c.subject)
	}
	return answer(c, c.configOf(c.subject))
}

func (c *call) putConfig() *http1.Error {
	var members map[string]json.RawMessage
	var asked struct {
		Level     level `json:"compatibility,omitempty"`
		Normalize *bool `json:"normalize,omitempty"`
	}
	if refusal := cmp.Or(read(c, &members), read(c, &asked)); refusal != nil {
		return refusal
	}
	asked.Level = level(strings.ToUpper(string(asked.Level)))
	switch other := unsupported(members, "compatibility", "normalize"); {
	case other != "":
		return http1.Errorf(422, "The setting %.40q is not supported by this registry, which has compatibility and normalize.", other)
	case !slices.Contains(levels, asked.Level) && (asked.Level != "" || asked.Normalize == nil):
		return http1.Errorf(invalidLevel, "compatibility is one of %v.", levels)
	}
	return cmp.Or(c.checkWritable(), c.change(configKeys, choices{Level: asked.Level, Normalize: asked.Normalize}), answer(c, asked))
}

func (c *call) deleteConfig() *http1.Error {
	if !c.has(configKeys) {
		return noSubject(c.subject)
	}
	c.Records = c.unset(c.subject, configKeys)
	return cmp.Or(c.checkWritable(), answer(c, c.configOf(c.subject)))
}

func (c *call) getMode() *http1.Error {
	if !c.has(modeKeys) && !c.flag("defaultToGlobal") && c.modeOf("") != readOnlyOverride {
		return http1.Errorf(modeNotConfigured, "Subject '%s' has no mode of its own.", c.subject)
	}
	return answer(c, choices{Mode: c.modeOf(c.subject)})
}

func (c *call) putMode() *http1.Error {
	var asked choices
	if refusal := read(c, &asked); refusal != nil {
		return refusal
	}
	asked = choices{Mode: mode(strings.ToUpper(string(asked.Mode)))}
	if !slices.Contains(modes, asked.Mode) {
		return http1.Errorf(invalidMode, "mode is one of %v.", modes)
	}
	if asked.Mode == importing && c.modeOf(c.subject) != importing && !c.flag("force") {
		if refusal := c.clear(); refusal != nil {
			return refusal
		}
	}
	return cmp.Or(c.change(modeKeys, asked), answer(c, asked))
}

// clear makes way for an import. Confluent's CLEAR_SUBJECT would leave the records in the topic.
func (c *call) clear() *http1.Error {
	doomed := c.under(c.subject)
	if len(visible(doomed, false)) > 0 {
		return http1.Errorf(notPermitted, "%s has schemas. To import beside them, add force=true.", c.scope())
	}
	for _, v := range doomed {
		if refusal := c.need(acl.Delete, v.Subject); refusal != nil {
			return refusal
		}
	}
	if c.Records = c.tombstones(doomed); c.subject == "" {
		return nil
	}
	return c.checkUnused(doomed, true)
}

func (c *call) deleteMode() *http1.Error {
	if !c.has(modeKeys) {
		return noSubject(c.subject)
	}
	c.Records = c.unset(c.subject, modeKeys)
	return answer(c, choices{Mode: c.modeOf(c.subject)})
}
