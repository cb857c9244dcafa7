package protoschema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/linker"
	"github.com/bufbuild/protocompile/options"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// ownPath is what Confluent calls a schema's own file.
const ownPath = "default"

// A Schema is immutable.
type Schema struct {
	file    linker.Result
	imports linker.Files
}

// File is the schema's descriptor.
func (s *Schema) File() protoreflect.FileDescriptor { return s.file }

// A compiler links each file once.
type compiler struct {
	texts   map[string]string
	files   map[string]linker.File // nil while one is being linked
	symbols linker.Symbols
}

// Parse reads a schema that may import others, by their paths. A descriptor can say
// what no text can, so it means what its spelling does, which is all that a registry stores.
func Parse(text string, imports map[string]string) (*Schema, error) {
	s, err := newCompiler(imports).compile(ownPath, text)
	if _, isDescriptor := descriptorIn(text); err != nil || !isDescriptor {
		return s, err
	}
	if text, err = s.Text(false); err == nil {
		s, err = newCompiler(imports).compile(ownPath, text)
	}
	if err != nil {
		return nil, fmt.Errorf("the descriptor says what no .proto file can: %w", err)
	}
	return s, nil
}

func newCompiler(imports map[string]string) *compiler {
	return &compiler{texts: imports, files: map[string]linker.File{ownPath: nil}}
}

func (c *compiler) compile(path, text string) (*Schema, error) {
	parsed, err := read(path, text)
	if err != nil {
		return nil, err
	}
	if err := checkSize(parsed.FileDescriptorProto()); err != nil {
		return nil, err
	}
	s := &Schema{}
	if s.imports, err = c.loadAll(parsed.FileDescriptorProto().GetDependency()); err != nil {
		return nil, err
	}
	// An option that nothing declares is kept as it is written. It has no bearing on the data.
	if s.file, err = linker.Link(parsed, s.imports, &c.symbols, tolerating(undeclaredOption)); fatal(err) {
		return nil, err
	}
	if _, err := options.InterpretOptionsLenient(s.file); err != nil {
		return nil, err
	}
	if err := s.file.ValidateOptions(reporter.NewHandler(nil), &c.symbols); err != nil {
		return nil, err
	}
	s.file.RemoveAST()
	return s, nil
}

func (c *compiler) loadAll(paths []string) (files linker.Files, _ error) {
	for _, path := range paths {
		file, begun := c.files[path]
		if begun && file == nil {
			return nil, fmt.Errorf("%.100q imports itself", path)
		} else if !begun {
			var err error
			c.files[path] = nil
			if file, err = c.load(path); err != nil {
				return nil, fmt.Errorf("the import %.100q: %w", path, err)
			}
			c.files[path] = file
		}
		files = append(files, file)
	}
	return files, nil
}

func (c *compiler) load(path string) (linker.File, error) {
	text, known := c.texts[path]
	if !known {
		if descriptor := standardFile(path); descriptor != nil {
			return c.adopt(descriptor)
		}
		if text, known = commonFiles[path]; !known {
			return nil, errors.New("no reference has this name")
		}
	}
	s, err := c.compile(path, text)
	if err != nil {
		return nil, err
	}
	return s.file, nil
}

func (c *compiler) adopt(descriptor protoreflect.FileDescriptor) (linker.File, error) {
	var paths []string
	for i := range descriptor.Imports().Len() {
		paths = append(paths, descriptor.Imports().Get(i).Path())
	}
	imports, err := c.loadAll(paths)
	if err != nil {
		return nil, err
	}
	return linker.NewFile(descriptor, imports)
}

// descriptorIn tells the two forms apart by their alphabets: text that says anything has a semicolon or a brace.
func descriptorIn(text string) (data []byte, ok bool) {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	return data, err == nil
}

func read(path, text string) (parser.Result, error) {
	if data, ok := descriptorIn(text); ok {
		return readDescriptor(path, data)
	}
	return readText(path, text)
}

func readText(path, text string) (parser.Result, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(path, strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	parsed, err := parser.ResultFromAST(tree, true, tolerating(speltEntry))
	if fatal(err) {
		return nil, err
	}
	eachMessage(parsed.FileDescriptorProto().GetMessageType(), func(m *descriptorpb.DescriptorProto) {
		entries := slices.DeleteFunc(slices.Clone(m.NestedType), func(n *descriptorpb.DescriptorProto) bool { return !isEntry(n) })
		m.NestedType = append(slices.DeleteFunc(m.NestedType, isEntry), entries...)
		takeEntryOption(m)
	})
	if err != nil { // the linker takes an entry that is spelt out only from a descriptor
		return parser.ResultWithoutAST(parsed.FileDescriptorProto()), nil
	}
	return parsed, nil
}

// The complaints of the library about what Confluent's registry takes.
const (
	undeclaredOption = ": unknown extension "
	speltEntry       = "map_entry option should not be set explicitly"
)

// tolerating goes on after one kind of complaint, and then ends with an error that is not [fatal].
func tolerating(complaint string) *reporter.Handler {
	return reporter.NewHandler(reporter.NewReporter(func(err reporter.ErrorWithPos) error {
		if strings.Contains(err.Error(), complaint) {
			return nil
		}
		return err
	}, nil))
}

func fatal(err error) bool { return err != nil && !errors.Is(err, reporter.ErrInvalidSource) }

func isEntry(m *descriptorpb.DescriptorProto) bool { return m.GetOptions().GetMapEntry() }

func takeEntryOption(m *descriptorpb.DescriptorProto) {
	for i, o := range m.GetOptions().GetUninterpretedOption() {
		if name := o.GetName(); len(name) == 1 && name[0].GetNamePart() == "map_entry" && !name[0].GetIsExtension() {
			if m.Options.UninterpretedOption = slices.Delete(m.Options.UninterpretedOption, i, i+1); o.GetIdentifierValue() == "true" {
				m.Options.MapEntry = new(true)
			}
			return
		}
	}
}

// eachMessage visits a message before those within it.
func eachMessage(messages []*descriptorpb.DescriptorProto, visit func(*descriptorpb.DescriptorProto)) {
	for _, m := range messages {
		visit(m)
		eachMessage(m.GetNestedType(), visit)
	}
}
