package protoschema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/parser"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// readDescriptor refuses what the grammar would have, and the linker does not. Spelt out, that would say something else.
func readDescriptor(path string, data []byte) (parser.Result, error) {
	file := &descriptorpb.FileDescriptorProto{}
	if (proto.UnmarshalOptions{RecursionLimit: maxDepth}).Unmarshal(data, file) != nil || len(file.ProtoReflect().GetUnknown()) > 0 {
		return nil, errors.New("it is neither the text of a .proto file, nor a FileDescriptorProto in base64")
	}
	file.Name, file.SourceCodeInfo = &path, nil
	if err := checkNames(file); err != nil {
		return nil, err
	}
	extensions := slices.Clone(file.GetExtension())
	eachMessage(file.GetMessageType(), func(m *descriptorpb.DescriptorProto) {
		nameForJSON(m.GetField())
		extensions = append(extensions, m.GetExtension()...)
	})
	if slices.ContainsFunc(extensions, func(f *descriptorpb.FieldDescriptorProto) bool { return f.GetExtendee() == "" }) {
		return nil, errors.New("an extension does not say what it extends")
	}
	nameForJSON(extensions)
	return parser.ResultWithoutAST(file), nil
}

func checkNames(file *descriptorpb.FileDescriptorProto) error {
	if name := file.GetPackage(); name != "" && !protoreflect.FullName(name).IsValid() {
		return fmt.Errorf("%.100q is not the name of a package", name)
	}
	return protorange.Options{Stable: true}.Range(file.ProtoReflect(), func(at protopath.Values) error {
		m, isMessage := at.Index(-1).Value.Interface().(protoreflect.Message)
		if !isMessage || at.Len() == 1 {
			return nil
		}
		if named, ok := m.Interface().(interface{ GetName() string }); ok && !protoreflect.Name(named.GetName()).IsValid() {
			return fmt.Errorf("%.100q is not a name", named.GetName())
		}
		return nil
	}, nil)
}

// nameForJSON fills in the default names, which the descriptors in generated code leave out and the linker counts on.
func nameForJSON(fields []*descriptorpb.FieldDescriptorProto) {
	for _, f := range fields {
		if f.JsonName == nil {
			words := strings.Split(f.GetName(), "_")
			for i, word := range words {
				if i > 0 && word != "" {
					words[i] = strings.ToUpper(word[:1]) + word[1:]
				}
			}
			f.JsonName = new(strings.Join(words, ""))
		}
	}
}
