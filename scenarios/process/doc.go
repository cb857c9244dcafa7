// Package process tests what only real processes can show: kill -9, signals,
// damaged files, system calls and allocations, on one node and on clusters, and
// odradek verify against them. It has no code but its tests.
package process
