// Package jsonfile reads the JSON files of Kafka's tools, as editors and shells
// save them: in UTF-8 or UTF-16, with or without a byte order mark.
package jsonfile
