package protoschema

import (
	"encoding/base64"
	"slices"

	"github.com/bufbuild/protocompile/linker"
	"github.com/bufbuild/protocompile/parser"
	"github.com/jhump/protoreflect/v2/protoprint"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

// Text is the same for all layouts of a file, and for its descriptor. It has no comments.
// With normalize, names are in full, and imports and fields are sorted.
func (s *Schema) Text(normalize bool) (string, error) {
	file, err := s.withEntriesInPlace()
	if err != nil {
		return "", err
	}
	printer := protoprint.Printer{Compact: true, ForceFullyQualifiedNames: normalize}
	if normalize {
		printer.CustomSortFunction = before
	}
	return printer.PrintProtoToString(file)
}

// before leaves messages in their order, and enum values, of which the first is the default.
func before(a, b protoprint.Element) bool {
	switch {
	case a.Kind() != b.Kind():
		return a.Kind() < b.Kind()
	case a.Kind() == protoprint.KindField:
		return a.Number() < b.Number()
	}
	return (a.Kind() == protoprint.KindImport || a.Kind() == protoprint.KindOption) && a.Name() < b.Name()
}

// withEntriesInPlace makes plain messages of the maps' entries that count in another message's index.
func (s *Schema) withEntriesInPlace() (linker.File, error) {
	file, changed := proto.CloneOf(s.file.FileDescriptorProto()), false
	eachMessage(file.GetMessageType(), func(m *descriptorpb.DescriptorProto) {
		counts := false
		for _, nested := range slices.Backward(m.GetNestedType()) {
			if counts = counts || !isEntry(nested); counts && isEntry(nested) {
				changed, nested.Options = true, &descriptorpb.MessageOptions{UninterpretedOption: []*descriptorpb.UninterpretedOption{{
					Name:            []*descriptorpb.UninterpretedOption_NamePart{{NamePart: new("map_entry"), IsExtension: new(false)}},
					IdentifierValue: new("true"),
				}}}
			}
		}
	})
	if !changed {
		return s.file, nil
	}
	linked, err := linker.Link(parser.ResultWithoutAST(file), s.imports, nil, tolerating(undeclaredOption))
	if fatal(err) {
		return nil, err
	}
	return linked, nil
}

// Serialized is the file's descriptor in base64.
func (s *Schema) Serialized() (string, error) {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(s.file.FileDescriptorProto())
	return base64.StdEncoding.EncodeToString(data), err
}
