package checker

import "testing"

func TestWritesToAZnodeMustHaveAnOrder(t *testing.T) {
	write := func(op ZnodeOp, version int32) ZnodeWrite { return ZnodeWrite{Op: op, Path: "/a", Version: version} }
	done := func(session int64, at Time, writes ...ZnodeWrite) Multi {
		return Multi{Session: session, Call: at, Return: at + 1, Writes: writes, Outcome: Acknowledged}
	}
	refused := func(at Time, refusal Refusal, writes ...ZnodeWrite) Multi {
		return Multi{Call: at, Return: at + 1, Writes: writes, Outcome: Failed, Culprit: len(writes) - 1, Refusal: refusal}
	}
	unknown := func(at Time, landed bool, writes ...ZnodeWrite) Multi {
		return Multi{Call: at, Return: at + 1, Writes: writes, Landed: landed}
	}
	created := done(1, 0, write(CreateEphemeral, 0))
	for _, c := range []struct {
		name   string
		multis []Multi
		want   Kind
	}{
		{"one wins a race", []Multi{refused(0, ZnodeExists, write(CreateEphemeral, 0)), created}, ""},
		{"two win it", []Multi{created, done(2, 0, write(CreateEphemeral, 0))}, NotLinearizable},
		{"the loser was refused too early", []Multi{refused(-5, ZnodeExists, write(CreateZnode, 0)), created}, NotLinearizable},
		{"a successor wins after the expiry", []Multi{created, done(1, 5, write(ReapZnode, -1)), done(2, 10, write(CreateEphemeral, 0))}, ""},
		{"an expiry takes another's znode", []Multi{created, done(2, 5, write(ReapZnode, -1))}, NotLinearizable},
		{"an old version passes a check", []Multi{created, done(1, 5, write(SetZnode, 0)), done(2, 10, write(CheckZnode, 0))}, NotLinearizable},
		{"a write lands late", []Multi{created, unknown(5, true, write(SetZnode, 0)), done(1, 10, write(CheckZnode, 0)), refused(15, BadVersion, write(SetZnode, 0))}, ""},
		{"a write that never landed shows", []Multi{created, unknown(5, false, write(SetZnode, 0)), refused(15, BadVersion, write(SetZnode, 0))}, NotLinearizable},
		{"a failed multi is undone", []Multi{created, refused(5, BadVersion, write(SetZnode, 0), write(SetZnode, 0)), done(1, 10, write(SetZnode, 0))}, ""},
		{"a refusal names the wrong cause", []Multi{created, refused(5, NoZnode, write(DeleteZnode, 7))}, NotLinearizable},
		{"a failure has no culprit", []Multi{refused(5, NoZnode)}, BadHistory},
	} {
		var got Kind
		if violations := Check(&History{Multis: c.multis}); len(violations) > 0 {
			got = violations[0].Kind
		}
		if got != c.want {
			t.Errorf("%s: got the violation %q, want %q", c.name, got, c.want)
		}
	}
}
