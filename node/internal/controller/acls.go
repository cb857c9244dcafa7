package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// These bound the time that one request takes from the controller.
const (
	maxACLsPerRequest = 10_000
	maxBroadFilters   = 100
)

// An aclEdit gathers a request's changes, so that each pattern gets one record.
type aclEdit struct {
	table   *acl.Table
	entries map[acl.Pattern][]acl.Entry
	order   []acl.Pattern
	added   int // patterns
}

func (d *Decision) editACLs() *aclEdit {
	return &aclEdit{table: d.ACLs, entries: map[acl.Pattern][]acl.Entry{}}
}

// own returns the edit's copy of a pattern's entries.
func (e *aclEdit) own(p acl.Pattern) []acl.Entry {
	if _, copied := e.entries[p]; !copied {
		e.entries[p], e.order = slices.Clone(e.table.Entries(p)), append(e.order, p)
	}
	return e.entries[p]
}

func (d *Decision) finishACLs(e *aclEdit) {
	for _, p := range e.order {
		if !slices.Equal(e.entries[p], e.table.Entries(p)) {
			d.record(metadata.Record{ACL: &acl.List{Pattern: p, Entries: e.entries[p]}})
		}
	}
}

// CreateACLs adds those that are valid. One that exists is no error.
func (d *Decision) CreateACLs(req *kmsg.CreateACLsRequest) *kmsg.CreateACLsResponse {
	resp, edit := kmsg.NewPtrCreateACLsResponse(), d.editACLs()
	for i := range req.Creations {
		pattern, entry, err := acl.Parse(&req.Creations[i])
		if len(req.Creations) > maxACLsPerRequest {
			err = kafka.PolicyViolation.Errorf("One request creates at most %d ACLs.", maxACLsPerRequest)
		}
		if err == nil {
			err = edit.add(pattern, entry)
		}
		code, message := err.Wire()
		resp.Results = append(resp.Results, kmsg.CreateACLsResponseResult{ErrorCode: code, ErrorMessage: message})
	}
	d.finishACLs(edit)
	return resp
}

func (e *aclEdit) add(p acl.Pattern, entry acl.Entry) *kafka.Error {
	entries := e.own(p)
	at, exists := slices.BinarySearchFunc(entries, entry, acl.Entry.Compare)
	switch {
	case exists:
		return nil
	case len(entries) >= acl.MaxEntries:
		return kafka.PolicyViolation.Errorf("This resource has %d ACLs, which is the limit.", acl.MaxEntries)
	case len(entries) == 0 && e.table.Len()+e.added >= acl.MaxPatterns:
		return kafka.PolicyViolation.Errorf("%d resources have ACLs, which is the limit. A prefixed ACL covers many.", acl.MaxPatterns)
	case len(entries) == 0:
		e.added++
	}
	e.entries[p] = slices.Insert(entries, at, entry)
	return nil
}

// DeleteACLs reports an ACL under each filter that takes it.
func (d *Decision) DeleteACLs(req *kmsg.DeleteACLsRequest) *kmsg.DeleteACLsResponse {
	resp, edit, broad, room := kmsg.NewPtrDeleteACLsResponse(), d.editACLs(), 0, maxACLsPerRequest
	for i := range req.Filters {
		filter, result := (*acl.Filter)(&req.Filters[i]), kmsg.DeleteACLsResponseResult{}
		err := filter.Check()
		if !filter.Narrow() {
			broad++
		}
		if i >= maxACLsPerRequest || !filter.Narrow() && broad > maxBroadFilters {
			err = kafka.PolicyViolation.Errorf("One request has at most %d filters, of which %d need not name one resource.", maxACLsPerRequest, maxBroadFilters)
		}
		if err == nil {
			result.MatchingACLs, err = edit.remove(filter, room)
			room -= len(result.MatchingACLs)
		}
		result.ErrorCode, result.ErrorMessage = err.Wire()
		resp.Results = append(resp.Results, result)
	}
	d.finishACLs(edit)
	return resp
}

// remove takes out all that a filter matches, or nothing.
func (e *aclEdit) remove(filter *acl.Filter, room int) (rows []kmsg.DeleteACLsResponseResultMatchingACL, _ *kafka.Error) {
	var touched []acl.Pattern
	for l := range e.table.Select(filter) {
		before := len(rows)
		for _, entry := range l.Entries {
			if filter.Takes(entry) {
				rows = append(rows, kmsg.DeleteACLsResponseResultMatchingACL{
					ResourceType: l.Kind, ResourceName: l.Name, ResourcePatternType: l.Type(),
					Principal: entry.Principal, Host: entry.Host, Operation: entry.Operation, PermissionType: entry.Permission(),
				})
			}
		}
		if len(rows) > room {
			return nil, kafka.PolicyViolation.Errorf("One request deletes at most %d ACLs; use narrower filters.", maxACLsPerRequest)
		}
		if len(rows) > before {
			touched = append(touched, l.Pattern)
		}
	}
	for _, p := range touched {
		e.entries[p] = slices.DeleteFunc(e.own(p), filter.Takes)
	}
	return rows, nil
}
