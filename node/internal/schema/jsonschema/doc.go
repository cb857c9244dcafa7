// Package jsonschema reads JSON Schemas of the drafts 4 to 2020-12, validates data by them,
// and compares them by the rules of Confluent's registry.
//
// A $ref leads into the schema, into one of its references, or to a draft's own meta-schema,
// which is built in. No URL is ever fetched, and no file read.
//
// The library walks maps. So its errors are sorted here or found anew, and are the same on every run.
//
// It imports document, diff and pattern.
package jsonschema
