package mirror

import (
	"regexp"
	"slices"
)

// idleKeys says why keys of MirrorMaker 2's do nothing here. Each may have a cluster's or a flow's prefix.
var idleKeys = []struct {
	keys *regexp.Regexp
	why  string
}{
	{keysLike(`(emit\.)?heartbeats\..*`), "this mirror writes no heartbeats; odradek mirror --status shows its lag"},
	{keysLike(`(emit\.)?(checkpoints|offset-syncs)\..*|offset\.lag\.max`), "this mirror writes no topics of checkpoints; sync.group.offsets.enabled=true commits the translated offsets"},
	{keysLike(`exactly\.once\..*|isolation\.level|acks|enable\.idempotence|retries`), "this mirror always copies exactly once, and only what is committed"},
	{keysLike(`auto\.offset\.reset`), "this mirror always begins at the start of a log"},
	{keysLike(`refresh\.(topics|groups)\.enabled|refresh\.groups\..*`), "this mirror always looks for new topics and groups"},
	{keysLike(`batch\.size|max\.request\.size`), "this mirror fits its batches to each topic's max.message.bytes"},
	{keysLike(`tasks?\..*|(offset|config|status)\.storage\..*|offset\.flush\..*|(key|value|header)\.converter.*|errors\..*|dedicated\.mode\..*|listeners|rest\..*|plugin\..*|metrics?\..*|forwarding\.admin\.class`),
		"it is Kafka Connect's, and this mirror is one process without it"},
}

func keysLike(pattern string) *regexp.Regexp { return regexp.MustCompile(`(^|\.)(` + pattern + `)$`) }

// keyShape tells a key from a line of a password or a private key, which becomes one when the line before it lacks its backslash.
var keyShape = regexp.MustCompile(`^([\w-]{1,30}(->[\w-]{1,30})?(\.[a-z][a-z-]*)+|[a-z]{1,12})$`)

// unread returns a notice for each property that nothing has asked for.
func (s *sheet) unread() (notices []string) {
	for _, p := range s.properties {
		if s.read[p.Key] {
			continue
		}
		key, why := p.Key, "no enabled flow reads such a key"
		if !keyShape.MatchString(key) || p.Value == "" {
			key = "this line"
		}
		for _, idle := range slices.Backward(idleKeys) {
			if idle.keys.MatchString(p.Key) {
				why = idle.why
			}
		}
		notices = append(notices, p.Origin+": "+key+" has no effect: "+why)
	}
	return notices
}
