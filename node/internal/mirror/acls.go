package mirror

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// aclsPerRequest keeps a request within a broker's limits.
const aclsPerRequest = 500

// A resource is a topic or a group.
type resource struct {
	kind kmsg.ACLResourceType
	name string
}

func (r resource) key() string { return entriesStem + strings.ToLower(r.kind.String()) + "/" + r.name }

// An entry is an ACL without its resource.
type entry struct {
	Principal  string                 `json:"principal"`
	Host       string                 `json:"host"`
	Operation  kmsg.ACLOperation      `json:"operation"`
	Permission kmsg.ACLPermissionType `json:"permission"`
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.Permission, b.Permission), cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Operation, b.Operation))
}

// An aclTable is a cluster's ACLs.
type aclTable struct{ literal, prefixed map[resource][]entry }

// covering returns all that applies to a resource, by its name, a prefix or the wildcard. The copy
// gets each under its own name: so no denial is lost, and no right reaches anything else on the target.
func (t aclTable) covering(r resource) []entry {
	entries := slices.Concat(t.literal[r], t.literal[resource{r.kind, "*"}])
	for end := 1; end <= len(r.name) && len(t.prefixed) > 0; end++ {
		entries = append(entries, t.prefixed[resource{r.kind, r.name[:end]}]...)
	}
	return entries
}

// withoutWriting is MirrorMaker 2's rule for a copy that is being made.
func withoutWriting(entries []entry) (kept []entry) {
	for _, e := range entries {
		allows := e.Permission == kmsg.ACLPermissionTypeAllow
		if allows && e.Operation == kmsg.ACLOperationAll {
			e.Operation = kmsg.ACLOperationRead
		}
		if !allows || e.Operation != kmsg.ACLOperationWrite {
			kept = append(kept, e)
		}
	}
	return kept
}

func (c *cluster) acls(done func(aclTable, error)) {
	table := aclTable{map[resource][]entry{}, map[resource][]entry{}}
	request := &kmsg.DescribeACLsRequest{
		ResourceType: kmsg.ACLResourceTypeAny, ResourcePatternType: kmsg.ACLResourcePatternTypeAny, Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	}
	ask(c, "", request, func(err error) { done(table, err) }, func(response *kmsg.DescribeACLsResponse) error {
		for _, row := range response.Resources {
			r, into := resource{row.ResourceType, row.ResourceName}, table.literal
			if row.ResourcePatternType == kmsg.ACLResourcePatternTypePrefixed {
				into = table.prefixed
			}
			for _, e := range row.ACLs {
				into[r] = append(into[r], entry{e.Principal, e.Host, e.Operation, e.PermissionType})
			}
		}
		return verdict(response.ErrorCode, response.ErrorMessage)
	})
}

func (s *session) syncACLsIfDue(done func(error)) {
	if s.finishing || s.now() < s.aclsAt && s.hurried == 0 {
		done(nil)
		return
	}
	s.aclsAt = s.now().Add(s.aclsEvery)
	s.syncACLs(false, func(err error) {
		s.report(theACLs, err)
		done(nil)
	})
}

// An aclPass makes the ACLs of the copies, and of their groups, those of the source.
type aclPass struct {
	*session
	present   aclTable
	creations []kmsg.CreateACLsRequestCreation
	deletions []kmsg.DeleteACLsRequestFilter
	granted   state
}

// syncACLs grants the right to write only if the copies are final.
func (s *session) syncACLs(final bool, finished func(error)) {
	done := func(err error) {
		finished(explain(err, "Describe on the source cluster and Alter on the target cluster, or sync.topic.acls.enabled=false"))
	}
	if s.aclsEvery == 0 {
		done(nil)
		return
	}
	s.source.acls(func(source aclTable, err error) {
		if errors.Is(err, kerr.SecurityDisabled) {
			done(nil)
			return
		} else if err != nil {
			done(err)
			return
		}
		s.target.acls(func(target aclTable, err error) {
			p := &aclPass{session: s, present: target, granted: state{}}
			p.plan(source, final)
			switch unguarded := errors.Is(err, kerr.SecurityDisabled); {
			case unguarded && len(p.creations) > 0:
				done(refusef("%s has no authorizer, so the copies are open to all; set authorizer.class.name there, or sync.topic.acls.enabled=false", s.target.alias))
			case unguarded:
				done(nil)
			case err != nil:
				done(err)
			default:
				inOrder(done, p.create, p.remove, p.remember)
			}
		})
	})
}

func (p *aclPass) plan(source aclTable, final bool) {
	for _, t := range p.tended {
		entries := source.covering(resource{kmsg.ACLResourceTypeTopic, t.link.Source.Name})
		if !final {
			entries = withoutWriting(entries)
		}
		p.want(resource{kmsg.ACLResourceTypeTopic, t.copy.Name}, entries)
	}
	for _, name := range p.seenGroups {
		if r := (resource{kmsg.ACLResourceTypeGroup, name}); name != "*" { // which as an ACL's would stand for all
			p.want(r, source.covering(r))
		}
	}
	if final {
		p.nameMissing(source)
	}
	// Denials go first.
	slices.SortStableFunc(p.creations, func(a, b kmsg.CreateACLsRequestCreation) int { return cmp.Compare(a.PermissionType, b.PermissionType) })
}

// nameMissing tells of the patterns that the target lacks, since topics and groups that come later need them.
func (p *aclPass) nameMissing(source aclTable) {
	var missing []string
	note := func(r resource, pattern string, wanted, present []entry) {
		if slices.ContainsFunc(wanted, func(e entry) bool { return !slices.Contains(present, e) }) {
			missing = append(missing, r.kind.String()+":"+pattern)
		}
	}
	for _, r := range slices.SortedFunc(maps.Keys(source.prefixed), func(a, b resource) int { return cmp.Compare(a.key(), b.key()) }) {
		note(r, r.name+"*", source.prefixed[r], p.present.prefixed[r])
	}
	for _, r := range []resource{{kmsg.ACLResourceTypeGroup, "*"}, {kmsg.ACLResourceTypeTopic, "*"}} {
		note(r, r.name, source.literal[r], p.present.literal[r])
	}
	if len(missing) > 0 {
		p.log.Warn("the target lacks ACLs for prefixes or wildcards; create them there, for what is not copied now",
			"count", len(missing), "patterns", strings.Join(missing[:min(len(missing), 20)], ","))
	}
}

// want takes back only what the source has had before, so the target's own ACLs stay.
func (p *aclPass) want(r resource, entries []entry) {
	slices.SortFunc(entries, compareEntries)
	entries = slices.Compact(entries)
	before, _ := get[[]entry](p.state, r.key())
	for _, e := range entries {
		if !slices.Contains(p.present.literal[r], e) {
			p.creations = append(p.creations, kmsg.CreateACLsRequestCreation{
				ResourceType: r.kind, ResourceName: r.name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
				Principal: e.Principal, Host: e.Host, Operation: e.Operation, PermissionType: e.Permission,
			})
		}
	}
	for _, e := range before {
		if !slices.Contains(entries, e) {
			p.deletions = append(p.deletions, kmsg.DeleteACLsRequestFilter{
				ResourceType: r.kind, ResourceName: &r.name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
				Principal: &e.Principal, Host: &e.Host, Operation: e.Operation, PermissionType: e.Permission,
			})
		}
	}
	if !slices.Equal(before, entries) {
		p.granted[r.key()] = encode(entries)
	}
}

func (p *aclPass) create(done func(error)) {
	inChunks(p.creations, done, func(chunk []kmsg.CreateACLsRequestCreation, done func(error)) {
		ask(p.target, "", &kmsg.CreateACLsRequest{Creations: chunk}, done, func(response *kmsg.CreateACLsResponse) (err error) {
			for _, row := range response.Results {
				err = cmp.Or(err, verdict(row.ErrorCode, row.ErrorMessage))
			}
			return err
		})
	})
}

func (p *aclPass) remove(done func(error)) {
	inChunks(p.deletions, done, func(chunk []kmsg.DeleteACLsRequestFilter, done func(error)) {
		ask(p.target, "", &kmsg.DeleteACLsRequest{Filters: chunk}, done, func(response *kmsg.DeleteACLsResponse) (err error) {
			for _, row := range response.Results {
				err = cmp.Or(err, verdict(row.ErrorCode, row.ErrorMessage))
			}
			return err
		})
	})
}

// inChunks stops at the first that fails.
func inChunks[T any](rows []T, done func(error), send func([]T, func(error))) {
	var steps []step
	for chunk := range slices.Chunk(rows, aclsPerRequest) {
		steps = append(steps, func(done func(error)) { send(chunk, done) })
	}
	inOrder(done, steps...)
}

func (p *aclPass) remember(done func(error)) {
	if maps.Copy(p.unsaved, p.granted); len(p.granted) == 0 {
		done(nil)
		return
	}
	p.log.Info("copied ACLs", "created", len(p.creations), "deleted", len(p.deletions))
	p.awaitSaving(done)
}
