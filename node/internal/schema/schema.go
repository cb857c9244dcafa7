package schema

import (
	"cmp"
	"fmt"
	"slices"
)

// The limits of a schema, and of one together with all that it refers to.
const (
	MaxBytes         = 1 << 20
	maxResolvedBytes = 4 << 20
	MaxReferences    = 500
)

// An ID names one schema in one registry, whatever its subjects.
type ID int32

// A Format is a value of schemaType.
type Format string

// The formats.
const (
	Avro     Format = "AVRO"
	Protobuf Format = "PROTOBUF"
	JSON     Format = "JSON"
)

// A Schema has the JSON names of Confluent's API and of its topic.
type Schema struct {
	Format     Format      `json:"schemaType,omitempty"` // empty for Avro too
	References []Reference `json:"references,omitempty"`
	Text       string      `json:"schema"`
}

// Type is the format, with Avro for none.
func (s *Schema) Type() Format { return cmp.Or(s.Format, Avro) }

// A Reference gives a version of a subject the name under which a schema uses it:
// that of an Avro type, the path of a Protobuf import, or the URL of a $ref.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int32  `json:"version"`
}

// A Version is a schema's place under a subject.
type Version struct {
	Subject string `json:"subject"`
	Number  int32  `json:"version"`
	ID      ID     `json:"id"`
	Schema
}

// Resolved is a schema with all that it refers to, also through others.
type Resolved struct {
	Schema
	// Imports has each name once, and each after those that it needs.
	Imports []Import
}

// An Import is the text that a reference leads to.
type Import struct{ Name, Text string }

// Size is the bytes of all the texts.
func (r *Resolved) Size() int {
	size := len(r.Text)
	for _, i := range r.Imports {
		size += len(i.Text)
	}
	return size
}

// Resolve follows references. Of two with one name the first counts. An error of find is returned as it is.
func Resolve(s Schema, find func(Reference) (Schema, error)) (Resolved, error) {
	r, size, begun := Resolved{Schema: s}, len(s.Text), map[string]bool{}
	var follow func([]Reference) error
	follow = func(references []Reference) error {
		for _, reference := range references {
			if begun[reference.Name] {
				continue
			}
			if begun[reference.Name] = true; len(begun) > MaxReferences {
				return fmt.Errorf("it has more than %d references, with those of its references", MaxReferences)
			}
			target, err := find(reference)
			switch size += len(target.Text); {
			case err != nil:
				return err
			case target.Type() != s.Type():
				return fmt.Errorf("the reference %.100q is to a schema of the type %.20s", reference.Name, target.Type())
			case size > maxResolvedBytes:
				return fmt.Errorf("it has more than %d bytes, with its references", maxResolvedBytes)
			}
			if err := follow(target.References); err != nil {
				return err
			}
			r.Imports = append(r.Imports, Import{reference.Name, target.Text})
		}
		return nil
	}
	err := follow(s.References)
	r.Imports = slices.Clip(r.Imports)
	return r, err
}
