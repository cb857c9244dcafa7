package config

import (
	"errors"
	"strings"
)

// WantedClusterIDFile is in the metadata's directory, and holds the id that a format step was given.
const WantedClusterIDFile = "wanted-cluster-id"

// CheckClusterID admits Kafka's UUIDs, and the names that people use in their place.
func CheckClusterID(id string) error {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_."
	if id == "" || len(id) > 64 || strings.Trim(id, alphabet) != "" {
		return errors.New("a cluster id is 1 to 64 letters, digits, dashes, underscores and dots")
	}
	return nil
}
