// Package registry is how produce and consume use a schema registry, ours or Confluent's.
// Its properties have the names of Confluent's console tools.
package registry
