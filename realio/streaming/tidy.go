//go:build tidy

package streaming

// Pebble asks for a genproto from before that module was split, and protoreflect's tests for one of its
// parts. This import, which is never built, keeps a later one in go.mod. Without it, go mod tidy
// finds one package in two modules, and fails in every module that uses the stream library.
import _ "google.golang.org/genproto/protobuf/field_mask"
