// Package config turns server.properties into typed settings.
//
// [ParseProperties] reads a file and [Load] checks it against one table of
// every setting of Apache Kafka 4.4. The table says of each whether it is in
// effect in this release, and Load tells the operator about those that are not.
// A topic's settings are its overrides laid over the server's.
//
// The package is pure, and imports only env. All that it returns
// is immutable, so machines may share it.
package config
