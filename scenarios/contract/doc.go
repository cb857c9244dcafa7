// Package contract holds the simulated world and the real one to the comments
// of package env. Each test is one program, which runs on real sockets and
// files and under many seeds, and must tell the same story in all of them.
//
// The clauses about ZooKeeper run on its model, and with the tag peers on a real
// server, which is an ensemble of three in the long tier.
//
// What a power cut leaves cannot be tried on a real disk, and is tested in disksim.
//
// The package has only tests.
package contract
