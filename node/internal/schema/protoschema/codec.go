package protoschema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/bufbuild/protocompile/linker"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// Indexes returns the way to a message: its index in the file, then in that message, and so on.
func Indexes(message protoreflect.MessageDescriptor) (indexes []int) {
	for d := protoreflect.Descriptor(message); d.Parent() != nil; d = d.Parent() {
		indexes = append(indexes, d.Index())
	}
	slices.Reverse(indexes)
	return indexes
}

// MessageAt reverses [Indexes].
func (s *Schema) MessageAt(indexes []int) (message protoreflect.MessageDescriptor, _ error) {
	siblings := s.file.Messages()
	for _, i := range indexes {
		if i < 0 || i >= siblings.Len() {
			return nil, fmt.Errorf("the schema has no message at the indexes %v", indexes)
		}
		message = siblings.Get(i)
		siblings = message.Messages()
	}
	if message == nil {
		return s.MessageAt([]int{0})
	}
	return message, nil
}

// Message finds one by its name, with or without the package. No name is the first.
func (s *Schema) Message(name string) (protoreflect.MessageDescriptor, error) {
	if name == "" {
		return s.MessageAt(nil)
	}
	for _, full := range []string{name, string(s.file.Package()) + "." + name} {
		if message, ok := s.file.FindDescriptorByName(protoreflect.FullName(full)).(protoreflect.MessageDescriptor); ok {
			return message, nil
		}
	}
	return nil, fmt.Errorf("the schema has no message %.100q", name)
}

// FromJSON encodes a message that is given in Protobuf's JSON.
func (s *Schema) FromJSON(of protoreflect.MessageDescriptor, text []byte) ([]byte, error) {
	message := dynamicpb.NewMessage(of)
	if err := (protojson.UnmarshalOptions{Resolver: linker.ResolverFromFile(s.file)}).Unmarshal(text, message); err != nil {
		return nil, err
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(message)
}

// ToJSON reverses [Schema.FromJSON].
func (s *Schema) ToJSON(of protoreflect.MessageDescriptor, data []byte) ([]byte, error) {
	message, types := dynamicpb.NewMessage(of), linker.ResolverFromFile(s.file)
	if err := (proto.UnmarshalOptions{Resolver: types}).Unmarshal(data, message); err != nil {
		return nil, err
	}
	text, err := protojson.MarshalOptions{Resolver: types}.Marshal(message)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer // the library varies its blanks on purpose
	err = json.Compact(&compact, text)
	return compact.Bytes(), err
}
