// Package rules holds the house rules that are tests: what pure code may not
// do, and which way imports point. It has no code but its tests.
package rules
