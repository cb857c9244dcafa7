// Package transcode turns JSON into keys and values in Confluent's wire format, and back,
// for tools that learn a schema only when they run.
//
// The JSON is Avro's or Protobuf's own encoding, and for a JSON Schema the data itself.
// The package asks no registry: its caller does. It imports schema.
package transcode
