// Package configs shows and changes the settings of topics and brokers, and
// prints what kafka-configs.sh prints.
package configs
