//go:build long

package rig

// Long says that the tests were built with the tag long.
const Long = true
