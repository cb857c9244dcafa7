// Package metadata is the cluster's state as an immutable [Image], and the
// records that change it.
//
// A record replaces or deletes one whole entity, and every prefix of a decision
// is a valid image, so a store may keep state as well as a log. An image changes
// only by applying records. Images share what they have in common, and
// comparing two costs only their difference.
//
// It imports kafka, config, view, acl, auth and quota.
package metadata
