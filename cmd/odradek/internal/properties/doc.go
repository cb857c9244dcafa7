// Package properties gathers the key=value settings of a command from a file and
// from its flags. It remembers which keys were read, so that the command can say
// which ones did nothing.
package properties
