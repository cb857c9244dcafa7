package jsonschema

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"odradek/node/internal/schema/document"
)

// explain says why a schema does not compile. Of several faults the library meets any one first.
func (l *library) explain(source *document.Value, err error) error {
	if broken, ok := errors.AsType[*validator.SchemaValidationError](err); ok && broken.URL == ownURL+"#" {
		if invalid, ok := errors.AsType[*validator.ValidationError](broken.Err); ok {
			return errors.New(firstFault(invalid))
		}
	}
	base, _ := url.Parse(ownURL)
	s := &search{library: l, resources: map[string]*document.Value{ownURL: source}}
	s.collect(source, base)
	for _, ref := range s.refs {
		if !s.leadsSomewhere(ref) {
			return fmt.Errorf("the $ref %.200q leads to no part of the schema or of its references, and nothing is fetched", ref.text)
		}
	}
	return errors.New("an $id or an anchor is malformed, missing or repeated, or a $ref leads to something that is no schema")
}

// firstFault is the deepest, since those above it only say that one of their parts has failed.
func firstFault(err *validator.ValidationError) string {
	var first string
	depth, printer := -1, message.NewPrinter(language.English)
	var visit func(*validator.ValidationError)
	visit = func(e *validator.ValidationError) {
		for _, cause := range e.Causes {
			visit(cause)
		}
		if len(e.Causes) > 0 || len(e.InstanceLocation) < depth {
			return
		}
		if extra, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
			slices.Sort(extra.Properties)
		}
		text := fmt.Sprintf("at #/%s: %.300s", strings.Join(e.InstanceLocation, "/"), e.ErrorKind.LocalizedString(printer))
		if len(e.InstanceLocation) > depth || text < first {
			first, depth = text, len(e.InstanceLocation)
		}
	}
	visit(err)
	return first
}

// A search follows the $refs of a document in their order.
type search struct {
	*library
	resources map[string]*document.Value // by $id
	refs      []ref
}

type ref struct {
	text string
	base *url.URL
}

func (s *search) collect(v *document.Value, base *url.URL) {
	if id := cmp.Or(v.Get("$id"), v.Get("id")); id.Is(document.String) && !strings.HasPrefix(id.Text, "#") {
		if own, err := base.Parse(id.Text); err == nil {
			base, own.Fragment = own, ""
			s.resources[own.String()] = v
		}
	}
	if target := v.Get("$ref"); target.Is(document.String) {
		s.refs = append(s.refs, ref{target.Text, base})
	}
	for _, item := range v.Items {
		s.collect(item, base)
	}
}

func (s *search) leadsSomewhere(r ref) bool {
	target, err := r.base.Parse(r.text)
	if err != nil {
		return false
	}
	pointer := target.Fragment
	target.Fragment = ""
	v := cmp.Or(s.resources[target.String()], s.find(target.String()))
	if v == nil {
		return isDraft(target.String())
	}
	for _, step := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && v.Is(document.Array) && i >= 0 && i < len(v.Items) {
			v = v.Items[i]
		} else {
			v = v.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return v != nil
}
