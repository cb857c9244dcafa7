package protoschema

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/bufbuild/protocompile/walk"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// The limits of one file. The libraries take time by the square of some of these.
const (
	maxDepth     = 64
	maxNameBytes = 512
	maxElements  = 10_000
	maxMarks     = 8 * maxElements
	maxImports   = 1000
)

// checkText bounds what the parser is given.
func checkText(text string) error {
	depth, marks, word := 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], "//"):
			i, word = skipPast(text, i+2, "\n"), 0
		case strings.HasPrefix(text[i:], "/*"):
			i, word = skipPast(text, i+2, "*/"), 0
		case c == '"' || c == '\'':
			for i, word, marks = i+1, 0, marks+1; i < len(text) && text[i] != c && text[i] != '\n'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case strings.IndexByte("{[<(", c) >= 0:
			depth, marks, word = depth+1, marks+1, 0
		case strings.IndexByte("}]>)", c) >= 0:
			depth, word = max(depth-1, 0), 0
		case strings.IndexByte(";,=:", c) >= 0:
			marks, word = marks+1, 0
		case c <= ' ':
			word = 0
		default:
			word++
		}
		switch {
		case depth > maxDepth:
			return fmt.Errorf("it is nested more than %d deep", maxDepth)
		case word > maxNameBytes+1: // a full name may begin with a dot
			return errLongName
		case marks > maxMarks:
			return errTooMany
		}
	}
	return nil
}

var (
	errLongName = fmt.Errorf("a full name has at most %d bytes", maxNameBytes)
	errTooMany  = fmt.Errorf("it has more than %d messages, fields, enum values and the like", maxElements)
)

// skipPast returns the index of the last byte of what ends a comment.
func skipPast(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end) - 1
	}
	return len(text)
}

// checkSize bounds what the linker and the printer are given.
func checkSize(file *descriptorpb.FileDescriptorProto) error {
	if len(file.GetDependency()) > maxImports {
		return fmt.Errorf("it has more than %d imports", maxImports)
	}
	if len(file.GetPackage()) > maxNameBytes {
		return errLongName
	}
	elements := 0
	return walk.DescriptorProtos(file, func(name protoreflect.FullName, element proto.Message) (err error) {
		switch e := element.(type) {
		case *descriptorpb.DescriptorProto:
			elements += len(e.GetReservedRange()) + len(e.GetReservedName()) + len(e.GetExtensionRange())
			if isEntry(e) && (len(e.GetField()) != 2 || e.GetField()[0].GetNumber() != 1 || e.GetField()[1].GetNumber() != 2) {
				err = errors.New(string(name) + " is a map's entry, and must have just the fields 1 and 2")
			}
		case *descriptorpb.EnumDescriptorProto:
			elements += len(e.GetReservedRange()) + len(e.GetReservedName())
		}
		if elements++; elements > maxElements {
			err = cmp.Or(err, errTooMany)
		}
		if len(name) > maxNameBytes {
			return errLongName
		}
		return err
	})
}
