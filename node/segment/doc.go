// Package segment reads the files of a log segment, Odradek's or Apache Kafka's,
// for tools that look at them from outside a broker.
//
// It opens no file and changes none, and no content makes it panic. It imports
// record and log, whose formats it shows.
package segment
