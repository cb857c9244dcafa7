package registry

import (
	"cmp"
	"slices"

	"odradek/node/internal/http1"
)

// checkUnused refuses to delete what another version refers to. One that is softly
// deleted is still served by its id, so it holds up a permanent deletion.
func (c *call) checkUnused(doomed []*version, permanent bool) *http1.Error {
	for _, v := range doomed {
		others := slices.DeleteFunc(slices.Clone(visible(c.referrers[v.place], permanent)), func(other *version) bool {
			_, along := search(doomed, other.Number)
			return along && other.Subject == v.Subject
		})
		if all := ids(others); len(all) > 0 {
			return http1.Errorf(referenceExists, "Version %d of '%s' is referred to by the schemas with the ids %v.", v.Number, v.Subject, all[:min(len(all), 20)])
		}
	}
	return nil
}

func (c *call) deleteVersion() *http1.Error {
	permanent := c.flag("permanent")
	v, refusal := c.named(permanent || !c.wantsLatest() || len(c.versions(c.subject, false)) == 0)
	switch {
	case refusal != nil:
		return refusal
	case v.deleted && !permanent:
		return http1.Errorf(versionSoftDeleted, "Version %d of '%s' has been deleted softly. To delete it for good, add permanent=true.", v.Number, c.subject)
	case !v.deleted && permanent:
		refusal = http1.Errorf(versionNotSoftDeleted, "Version %d of '%s' must be deleted softly first.", v.Number, c.subject)
	case permanent:
		c.Records = c.tombstones([]*version{v})
	case len(c.versions(c.subject, false)) == 1:
		c.Records = append([]Record{v.record(true)}, c.unset(c.subject, modeKeys, configKeys)...)
	default:
		c.Records = []Record{v.record(true)}
	}
	return cmp.Or(c.checkWritable(), c.checkUnused([]*version{v}, permanent), refusal, answer(c, v.Number))
}

func (c *call) deleteSubject() (refusal *http1.Error) {
	permanent, all, live := c.flag("permanent"), c.versions(c.subject, true), c.versions(c.subject, false)
	doomed := live
	switch {
	case len(all) == 0:
		return noSubject(c.subject)
	case len(live) == 0 && !permanent:
		return http1.Errorf(subjectSoftDeleted, "Subject '%s' has been deleted softly. To delete it for good, add permanent=true.", c.subject)
	case len(live) > 0 && permanent:
		refusal = http1.Errorf(subjectNotSoftDeleted, "Subject '%s' must be deleted softly first.", c.subject)
	case permanent:
		doomed, c.Records = all, c.tombstones(all)
	default:
		// It replaces the subject's last such record, so it must cover what that has deleted.
		deletion := Record{keyOf(deleteSubjectKeys, c.subject, 0), http1.Marshal(all[len(all)-1].place)}
		c.Records = append([]Record{deletion}, c.unset(c.subject, modeKeys, configKeys)...)
	}
	return cmp.Or(c.checkWritable(), c.checkUnused(doomed, permanent), refusal, answer(c, numbers(doomed)))
}
