// Package space keeps a full disk from stopping a node.
//
// A write that fails leaves a log in doubt, so none may fail. A [Gauge] turns records away while
// a reserve is still free, which leaves room for metadata, offsets and deletions. In case another
// program takes the reserve too, each directory holds ballast, which [Cushion] gives up piece by piece.
//
// It imports env, config and wholefile.
package space
