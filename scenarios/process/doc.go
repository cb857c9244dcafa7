// Package process tests what only a real process can show: kill -9, damaged
// files, system calls and allocations. It has no code but its tests.
package process
