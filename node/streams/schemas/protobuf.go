package schemas

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"

	"odradek/node/internal/schema"
	"odradek/node/internal/schema/protoschema"
	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/serde"
)

// Protobuf is for the type of a generated message, as in Protobuf(&pb.Order{}). Its schema is the message's
// file, and each file that this imports is registered under its path. It reads only messages of the same name.
func Protobuf[M proto.Message](sample M) (serde.Serde[M], error) {
	kind := sample.ProtoReflect().Type()
	own := kind.Descriptor()
	definition, err := defineFile(own.ParentFile())
	if err != nil {
		return nil, err
	}
	indexes := schema.AppendIndexes(nil, protoschema.Indexes(own))
	encode := func(dst []byte, message M) ([]byte, error) {
		return proto.MarshalOptions{Deterministic: true}.MarshalAppend(append(dst, indexes...), message)
	}
	return &format[M]{*definition, encode, func(writer *schema.Parsed, _ bool) (decoder[M], error) {
		return func(payload []byte) (none M, _ error) {
			way, data, err := schema.CutIndexes(payload)
			if err != nil {
				return none, err
			}
			theirs, err := writer.Protobuf.MessageAt(way)
			if err != nil {
				return none, err
			} else if theirs.Name() != own.Name() {
				return none, fmt.Errorf("it is the message %s, and not %s", theirs.FullName(), own.FullName())
			}
			message := kind.New().Interface()
			return message.(M), proto.Unmarshal(data, message)
		}, nil
	}}, nil
}

func defineFile(file protoreflect.FileDescriptor) (*catalog.Definition, error) {
	descriptor, err := proto.MarshalOptions{Deterministic: true}.Marshal(protodesc.ToFileDescriptorProto(file))
	if err != nil {
		return nil, fmt.Errorf("the descriptor of %s: %w", file.Path(), err)
	}
	d := &catalog.Definition{Format: schema.Protobuf, Text: base64.StdEncoding.EncodeToString(descriptor)}
	for i := range file.Imports().Len() {
		imported := file.Imports().Get(i)
		if isWellKnown(imported.Path()) {
			continue
		}
		definition, err := defineFile(imported.FileDescriptor)
		if err != nil {
			return nil, err
		}
		d.Imports = append(d.Imports, catalog.Import{Name: imported.Path(), Definition: definition})
	}
	return d, nil
}

// isWellKnown reports whether registries have a file without being given it.
func isWellKnown(path string) bool {
	return slices.ContainsFunc([]string{"google/protobuf/", "google/type/", "confluent/"}, func(folder string) bool { return strings.HasPrefix(path, folder) })
}
