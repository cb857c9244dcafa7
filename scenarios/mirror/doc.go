// Package mirror holds the tests in which odradek mirror runs as a process between real
// brokers, with franz-go as the witness on both sides. Package rig describes their tiers.
//
// One follows the commands of docs/migration.md, from Apache Kafka and back.
// Another has Kafka's MirrorMaker 2 copy between clusters of Odradek.
//
// The package has only tests.
package mirror
