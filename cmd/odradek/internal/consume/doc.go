// Package consume prints the records of topics as kafka-console-consumer.sh
// does. It assigns itself the partitions: it joins no group and commits no offset.
package consume
