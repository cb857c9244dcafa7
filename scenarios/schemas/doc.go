// Package schemas tests the HTTP listener and the schema registry on real sockets: with
// franz-go's sr, with Confluent's Python serializers, and with bytes that no client would send.
package schemas
