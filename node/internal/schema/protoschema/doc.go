// Package protoschema reads Protobuf schemas, as text or as a descriptor in base64, spells them
// as text, and compares them by the rules of Confluent's registry.
//
// Data names its message by its index among its siblings, so their order is kept. Text counts a
// map's entry after the messages beside it, and a descriptor wherever it stands. Where that
// differs the entry is spelt out as a message with the option map_entry, as Confluent does.
//
// An import is a reference or one of the well-known files. No file is ever read.
//
// It imports diff.
package protoschema
