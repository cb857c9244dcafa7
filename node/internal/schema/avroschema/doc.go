// Package avroschema reads Avro schemas, spells them as Java's library does, and compares them by its rules.
//
// Data is left to github.com/twmb/avro. The schema is read here because that library refuses
// defaults which registries hold, and gives a nullable field a default that Java does not.
//
// It imports document and diff.
package avroschema
