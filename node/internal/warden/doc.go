// Package warden is the machine that owns what all of a node's connections share: their
// count, the buckets of quotas and throttles, and the keys that sign tokens.
//
// It only answers. The machine that has asked does the waiting, so a client that is
// over its quota costs its neighbours nothing.
//
// It imports env, config, metadata, quota and auth.
package warden
