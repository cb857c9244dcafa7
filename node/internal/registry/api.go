package registry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"odradek/node/internal/acl"
	"odradek/node/internal/http1"
	"odradek/node/internal/schema/document"
)

const (
	// ContentType is that of the API's messages.
	ContentType = "application/vnd.schemaregistry.v1+json"
	// MaxRequestBytes leaves room for the escapes of a schema at its limit.
	MaxRequestBytes = 2 << 20
	// MaxResponseBytes bounds a listing.
	MaxResponseBytes = 16 << 20
	maxSubjectBytes  = 1024
)

// A route is one thing that can be asked. Its right is needed on the subject in its path, or
// without one on the cluster. A route that has none judges each subject that it shows.
type route struct {
	method, path string
	right        acl.Operation
	serve        func(*call) *http1.Error
}

var routes = []route{
	{"GET", "schemas", 0, (*call).listSchemas},
	{"GET", "schemas/types", 0, (*call).listTypes},
	{"GET", "schemas/ids/{id}", 0, (*call).schemaByID},
	{"GET", "schemas/ids/{id}/schema", 0, (*call).schemaByID},
	{"GET", "schemas/ids/{id}/subjects", 0, (*call).subjectsByID},
	{"GET", "schemas/ids/{id}/versions", 0, (*call).versionsByID},

	{"GET", "subjects", 0, (*call).listSubjects},
	{"POST", "subjects/{subject}", acl.Describe, (*call).lookUp},
	{"DELETE", "subjects/{subject}", acl.Delete, (*call).deleteSubject},
	{"GET", "subjects/{subject}/versions", acl.Describe, (*call).listVersions},
	{"POST", "subjects/{subject}/versions", acl.Write, (*call).register},
	{"GET", "subjects/{subject}/versions/{version}", acl.Describe, (*call).getVersion},
	{"DELETE", "subjects/{subject}/versions/{version}", acl.Delete, (*call).deleteVersion},
	{"GET", "subjects/{subject}/versions/{version}/schema", acl.Describe, (*call).getVersion},
	{"GET", "subjects/{subject}/versions/{version}/referencedby", acl.Describe, (*call).referencedBy},

	{"POST", "compatibility/subjects/{subject}/versions", acl.Describe, (*call).testCompatibility},
	{"POST", "compatibility/subjects/{subject}/versions/{version}", acl.Describe, (*call).testCompatibility},

	{"GET", "config", acl.DescribeConfigs, (*call).getConfig},
	{"PUT", "config", acl.AlterConfigs, (*call).putConfig},
	{"DELETE", "config", acl.AlterConfigs, (*call).deleteConfig},
	{"GET", "config/{subject}", acl.DescribeConfigs, (*call).getConfig},
	{"PUT", "config/{subject}", acl.AlterConfigs, (*call).putConfig},
	{"DELETE", "config/{subject}", acl.AlterConfigs, (*call).deleteConfig},
	{"GET", "mode", acl.DescribeConfigs, (*call).getMode},
	{"PUT", "mode", acl.AlterConfigs, (*call).putMode},
	{"DELETE", "mode", acl.AlterConfigs, (*call).deleteMode},
	{"GET", "mode/{subject}", acl.DescribeConfigs, (*call).getMode},
	{"PUT", "mode/{subject}", acl.AlterConfigs, (*call).putMode},
	{"DELETE", "mode/{subject}", acl.AlterConfigs, (*call).deleteMode},

	{"GET", "contexts", 0, func(c *call) *http1.Error { return answer(c, []string{"."}) }},
	{"GET", "", 0, func(c *call) *http1.Error { return answer(c, struct{}{}) }},
}

// absent names the parts of Confluent's API that are not here, by a segment of their paths.
// They get 404, from which a client concludes that a topic has no association.
var absent = map[string]string{
	"contexts": "Contexts", "exporters": "Exporters", "dek-registry": "Encryption keys", "associations": "Associations",
	"guids": "GUIDs", "metadata": "Metadata and rule sets", "tags": "Tags",
}

// Roots returns the first segments of all paths that the registry answers for.
func Roots() []string {
	return []string{"", "schemas", "subjects", "compatibility", "config", "mode", "contexts", "exporters", "dek-registry", "associations"}
}

// Rights is what the sender of a request may do.
type Rights interface {
	// Sees is for what is left out of a listing, which is no denial.
	Sees(op acl.Operation, kind acl.Kind, name string) bool
	// Need returns a denial, or nil.
	Need(op acl.Operation, kind acl.Kind, name string) *http1.Error
}

// topicOf returns the name of the topic whose ACLs hold for a subject.
func topicOf(subject string) string {
	for _, suffix := range []string{"-value", "-key"} {
		if topic, ok := strings.CutSuffix(subject, suffix); ok && topic != "" {
			return topic
		}
	}
	return subject
}

// A Decision is the answer to a request, which holds once its records are stored.
type Decision struct {
	Response http1.Response
	Records  []Record
	// NotFound says that it denies a subject, a version or a schema, which a later state may have.
	NotFound bool
}

// Size is the bytes of its records.
func (d *Decision) Size() (size int) {
	for _, r := range d.Records {
		size += len(r.Key) + len(r.Value)
	}
	return size
}

// A call is one request while it is decided.
type call struct {
	*State
	request *http1.Request
	rights  Rights // nil if everybody may do everything

	subject, version, id string // from its path
	textOnly             bool   // its path ends in /schema
	budget               budget
	Decision
}

// Decide leaves the state as it is. With nil for rights, everything is allowed.
func (s *State) Decide(request *http1.Request, rights Rights) Decision {
	c := &call{State: s, request: request, rights: rights, budget: newBudget()}
	if refusal := c.dispatch(); refusal != nil {
		c.Decision = Decision{Response: refusal.Response(), NotFound: refusal.Code >= subjectNotFound && refusal.Code <= schemaNotFound}
	}
	c.Response.Header = http1.Header{{Name: "Content-Type", Value: ContentType}}
	return c.Decision
}

// Serve decides and applies, for a registry that is only in memory.
func (s *State) Serve(request *http1.Request) http1.Response {
	d := s.Decide(request, nil)
	for _, r := range d.Records {
		_ = s.Apply(r) // it could only repeat what it has said of a setting
	}
	return d.Response
}

// Timeless reports whether a successful answer to a request could be given by any earlier state that gives one.
func Timeless(request *http1.Request) bool {
	return request.Method == http1.MethodGet && (fits(request.Path, "schemas/ids/{id}") || fits(request.Path, "schemas/ids/{id}/schema"))
}

func segments(pattern string) []string {
	return strings.FieldsFunc(pattern, func(c rune) bool { return c == '/' })
}

func fits(path []string, pattern string) bool {
	return slices.EqualFunc(path, segments(pattern), func(given, wanted string) bool { return given == wanted || wanted[0] == '{' })
}

func (c *call) dispatch() *http1.Error {
	var methods []string
	for _, r := range routes {
		if fits(c.request.Path, r.path) {
			if methods = append(methods, r.method); r.method == c.request.Method {
				return c.follow(r)
			}
		}
	}
	if methods != nil {
		return http1.Errorf(405, "This path takes %s.", strings.Join(methods, ", "))
	}
	for _, segment := range c.request.Path {
		if feature, known := absent[segment]; known {
			return http1.Errorf(404, "%s are not supported by this registry.", feature)
		}
	}
	return http1.Errorf(404, "The schema registry has no such path.")
}

func (c *call) follow(r route) *http1.Error {
	for i, segment := range segments(r.path) {
		switch given := c.request.Path[i]; segment {
		case "{subject}":
			c.subject = strings.TrimPrefix(given, ":.:") // the default context
			if refusal := checkSubject(c.subject); refusal != nil {
				return refusal
			}
		case "{version}":
			c.version = given
		case "{id}":
			c.id = given
		case "schema":
			c.textOnly = true
		}
	}
	if inContext(c.parameter("subject")) || inContext(c.parameter("subjectPrefix")) {
		return noContexts()
	}
	if refusal := c.need(r.right, c.subject); refusal != nil {
		return refusal
	}
	return r.serve(c)
}

func noContexts() *http1.Error {
	return http1.Errorf(invalidSubject, "Contexts are not supported by this registry.")
}

func checkSubject(subject string) *http1.Error {
	switch {
	case inContext(subject):
		return noContexts()
	case subject == "" || subject == "__GLOBAL" || subject == "__EMPTY" ||
		len(subject) > maxSubjectBytes || !utf8.ValidString(subject) || strings.ContainsFunc(subject, unicode.IsControl):
		return http1.Errorf(invalidSubject, "A subject is 1 to %d bytes of UTF-8 without control characters, and neither __GLOBAL nor __EMPTY.", maxSubjectBytes)
	}
	return nil
}

// need takes no subject for the whole registry.
func (c *call) need(op acl.Operation, subject string) *http1.Error {
	switch {
	case op == 0 || c.rights == nil:
		return nil
	case subject == "":
		return c.rights.Need(op, acl.Cluster, acl.ClusterName)
	}
	return c.rights.Need(op, acl.Topic, topicOf(subject))
}

func (c *call) sees(subject string) bool {
	return c.rights == nil || c.rights.Sees(acl.Describe, acl.Topic, topicOf(subject))
}

// parameter drops the prefixes that stand for the default context, and for all.
func (c *call) parameter(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(c.request.Query.Get(name), ":.:"), ":*:")
}

func (c *call) flag(name string) bool { return strings.EqualFold(c.parameter(name), "true") }

func read[T any](c *call, into *T) *http1.Error {
	if !utf8.Valid(c.request.Body) {
		return http1.Errorf(400, "The body is not UTF-8.")
	}
	err := json.Unmarshal(bytes.TrimPrefix(c.request.Body, []byte(document.ByteOrderMark)), into)
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return http1.Errorf(400, "%q cannot be this %.40s.", cmp.Or(misfit.Field[strings.LastIndexByte(misfit.Field, '.')+1:], "body"), misfit.Value)
	} else if err != nil {
		return http1.Errorf(400, "The body is not JSON: %v.", err)
	}
	return nil
}

func answer[T any](c *call, value T) *http1.Error {
	c.Response = http1.Response{Status: 200, Body: http1.Marshal(value)}
	return nil
}

// answerPage answers with the part of a list that offset and limit ask for.
func answerPage[T any](c *call, all []T) *http1.Error {
	offset, badOffset := strconv.Atoi(cmp.Or(c.parameter("offset"), "0"))
	limit, badLimit := strconv.Atoi(cmp.Or(c.parameter("limit"), "-1"))
	if badOffset != nil || badLimit != nil || offset < 0 {
		return http1.Errorf(400, "offset is a number from 0, and limit a number or -1.")
	}
	if all = all[min(offset, len(all)):]; limit > 0 {
		all = all[:min(limit, len(all))]
	}
	text := []byte{'['}
	for i, item := range all {
		if i > 0 {
			text = append(text, ',')
		}
		if text = append(text, http1.Marshal(item)...); len(text) >= MaxResponseBytes {
			return http1.Errorf(TooLarge, "The list has more than %d bytes: ask for parts of it with offset and limit.", MaxResponseBytes)
		}
	}
	c.Response = http1.Response{Status: 200, Body: append(text, ']')}
	return nil
}
