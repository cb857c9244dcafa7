// Package controller makes the cluster's decisions: who is a broker, which
// topics exist, where their replicas live and who leads them.
//
// A [Decision] is a function from an image and a request to records and a reply.
// It does no input or output and keeps no state, so it is the same over any
// store. Its caller commits the records, and holds the reply until then.
//
// It imports kafka, config, metadata, call, acl, auth and quota.
package controller
