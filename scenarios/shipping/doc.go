// Package shipping tests Odradek as a user gets it: from an archive, from go
// install, and as a library in another module.
package shipping
