package protoschema

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"odradek/node/internal/schema/diff"
)

type (
	message = protoreflect.MessageDescriptor
	field   = protoreflect.FieldDescriptor
)

// elementSteps is the cost of comparing a field or a message, beside that of its type.
const elementSteps = 20

type comparison struct{ diff.Walk[[2]message] }

// Reads says why the schema cannot read all that another may have written.
func (s *Schema) Reads(writer *Schema, sides diff.Comparison) (all []diff.Difference) {
	c := &comparison{diff.Walk[[2]message]{Comparison: sides}}
	if now, was := s.file.Package(), writer.file.Package(); now != was {
		all = diff.One("PACKAGE_CHANGED", "The package is %q in %s, and %q in %s", now, c.Reader, was, c.Writer)
	}
	return diff.Add(all, c.messages(s.file.Messages(), writer.file.Messages())...)
}

func (c *comparison) messages(readers, writers protoreflect.MessageDescriptors) (all []diff.Difference) {
	for i := 0; i < writers.Len() && c.Spend(elementSteps); i++ {
		switch writer := writers.Get(i); {
		case writer.IsMapEntry():
		case readers.ByName(writer.Name()) == nil:
			all = diff.Add(all, diff.One("MESSAGE_REMOVED", "The message %s of %s is missing in %s", writer.FullName(), c.Writer, c.Reader)...)
		default:
			all = diff.Add(all, c.message(readers.ByName(writer.Name()), writer)...)
		}
	}
	return all
}

func (c *comparison) message(reader, writer message) []diff.Difference {
	return c.Visit([2]message{reader, writer}, func() (all []diff.Difference) {
		if !c.Spend(elementSteps * (reader.Fields().Len() + writer.Fields().Len())) {
			return nil
		}
		read, written := byNumber(reader), byNumber(writer)
		for i := range writer.Fields().Len() {
			w := writer.Fields().Get(i)
			all = diff.Add(all, c.field(reader, read[w.Number()], w)...)
		}
		for i := range reader.Fields().Len() {
			if r := reader.Fields().Get(i); r.Cardinality() == protoreflect.Required && written[r.Number()] == nil {
				all = diff.Add(all, diff.One("REQUIRED_FIELD_ADDED", "The field %s is required in %s, and missing in %s", label(r), c.Reader, c.Writer)...)
			}
		}
		for i := range reader.Oneofs().Len() {
			all = diff.Add(all, c.oneof(reader.Oneofs().Get(i), written)...)
		}
		return diff.Add(all, c.messages(reader.Messages(), writer.Messages())...)
	})
}

func byNumber(m message) map[protoreflect.FieldNumber]field {
	fields := make(map[protoreflect.FieldNumber]field, m.Fields().Len())
	for i := range m.Fields().Len() {
		fields[m.Fields().Get(i).Number()] = m.Fields().Get(i)
	}
	return fields
}

func label(f field) string { return fmt.Sprintf("%s (%d)", f.FullName(), f.Number()) }

// oneofOf is nil also for the one that stands for proto3's optional.
func oneofOf(f field) protoreflect.OneofDescriptor {
	if f == nil || f.ContainingOneof() == nil || f.ContainingOneof().IsSynthetic() {
		return nil
	}
	return f.ContainingOneof()
}

// oneof finds fields that a writer may set together, of which the reader would keep one.
func (c *comparison) oneof(reader protoreflect.OneofDescriptor, written map[protoreflect.FieldNumber]field) []diff.Difference {
	var moved []field
	stayed := false
	for i := range reader.Fields().Len() {
		if w := written[reader.Fields().Get(i).Number()]; oneofOf(w) != nil {
			stayed = true
		} else if w != nil {
			moved = append(moved, w)
		}
	}
	switch {
	case len(moved) > 1:
		return diff.One("MULTIPLE_FIELDS_MOVED_TO_ONEOF", "The fields %s and %s stand alone in %s, and share the oneof %s in %s", label(moved[0]), label(moved[1]), c.Writer, reader.Name(), c.Reader)
	case len(moved) == 1 && stayed:
		return diff.One("FIELD_MOVED_TO_EXISTING_ONEOF", "The field %s stands alone in %s, and joins others in the oneof %s in %s", label(moved[0]), c.Writer, reader.Name(), c.Reader)
	}
	return nil
}

// field takes nil for a reader that the message lacks.
func (c *comparison) field(in message, reader, writer field) (all []diff.Difference) {
	if was := oneofOf(writer); was != nil && in.Oneofs().ByName(was.Name()) != nil && (oneofOf(reader) == nil || oneofOf(reader).Name() != was.Name()) {
		all = diff.One("ONEOF_FIELD_REMOVED", "The field %s of %s is missing from the oneof %s in %s", label(writer), c.Writer, was.Name(), c.Reader)
	}
	if reader != nil {
		return diff.Add(all, c.types(reader, writer, label(reader))...)
	}
	if writer.Cardinality() == protoreflect.Required {
		return diff.One("REQUIRED_FIELD_REMOVED", "The field %s is required in %s, and missing in %s", label(writer), c.Writer, c.Reader)
	}
	return all
}

func (c *comparison) types(reader, writer field, place string) []diff.Difference {
	changed := func(kind string) []diff.Difference {
		return diff.One(kind, "The field %s is %s in %s, and %s in %s", place, typeName(reader), c.Reader, typeName(writer), c.Writer)
	}
	switch r, w := reader.Message(), writer.Message(); {
	case !c.Spend(1):
	case reader.IsMap() != writer.IsMap() || (r == nil) != (w == nil):
		return changed("FIELD_KIND_CHANGED")
	case reader.IsMap():
		return c.message(r, w)
	case r != nil && localName(r) != localName(w):
		return changed("FIELD_NAMED_TYPE_CHANGED")
	case r != nil:
		return c.message(r, w)
	case encoding(reader.Kind()) != encoding(writer.Kind()):
		return changed("FIELD_SCALAR_KIND_CHANGED")
	case encoding(reader.Kind()) != protoreflect.BytesKind && keyword(reader) != "" && keyword(writer) != "" && keyword(reader) != keyword(writer):
		return changed("FIELD_NUMERIC_LABEL_CHANGED")
	}
	return nil
}

func localName(m message) string {
	return strings.TrimPrefix(string(m.FullName()), string(m.ParentFile().Package())+".")
}

// keyword is the label with which a field is declared, if any.
func keyword(f field) string {
	if f.Cardinality() == protoreflect.Optional && !f.HasOptionalKeyword() {
		return ""
	}
	return f.Cardinality().String() + " "
}

func typeName(f field) string {
	switch {
	case f.IsMap():
		return "a map"
	case f.Message() != nil:
		return keyword(f) + string(f.Message().FullName())
	}
	return keyword(f) + f.Kind().String()
}

// encoding is the same for the scalars that can be read as each other.
func encoding(kind protoreflect.Kind) protoreflect.Kind {
	switch kind {
	case protoreflect.Int32Kind, protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.BoolKind, protoreflect.EnumKind:
		return protoreflect.Int64Kind
	case protoreflect.Sint32Kind:
		return protoreflect.Sint64Kind
	case protoreflect.Sfixed32Kind:
		return protoreflect.Fixed32Kind
	case protoreflect.Sfixed64Kind:
		return protoreflect.Fixed64Kind
	case protoreflect.StringKind:
		return protoreflect.BytesKind
	default:
		return kind
	}
}
