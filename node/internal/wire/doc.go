// Package wire is Kafka's protocol as a server speaks it: frames in, replies out.
//
// Most messages are encoded by kmsg. Produce and Fetch are done by hand, so that
// they allocate nothing, their arrays are bounded, and a reply can point into a
// file. Property tests hold those to kmsg at every version.
//
// It imports env and kafka.
package wire
