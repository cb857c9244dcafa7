package environment

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"odradek/cmd/odradek/internal/textfile"
)

const (
	secretsDir     = "/etc/kafka/secrets"
	maxSecretBytes = 1 << 20
)

// A secret is a variable that names a file in secretsDir. Its setting is that file's path, or its text.
type secret struct {
	variable, key string
	isText        bool
}

var secrets = []secret{
	{"KAFKA_SSL_KEYSTORE_FILENAME", "ssl.keystore.location", false},
	{"KAFKA_SSL_KEYSTORE_CREDENTIALS", "ssl.keystore.password", true},
	{"KAFKA_SSL_KEY_CREDENTIALS", "ssl.key.password", true},
	{"KAFKA_SSL_TRUSTSTORE_FILENAME", "ssl.truststore.location", false},
	{"KAFKA_SSL_TRUSTSTORE_CREDENTIALS", "ssl.truststore.password", true},
}

func namesSecret(variable string) bool {
	return slices.ContainsFunc(secrets, func(s secret) bool { return s.variable == variable })
}

func (s *Settings) readSecrets(variables map[string]string, dir string) error {
	for _, secret := range secrets {
		if variables[secret.variable] == "" {
			continue
		}
		value := filepath.Join(dir, variables[secret.variable])
		if secret.isText {
			text, err := textfile.Read(value, maxSecretBytes)
			if failure, ok := errors.AsType[*fs.PathError](err); ok { // it has the path, and the variable may hold the password itself
				return fmt.Errorf("%s must name a file in %s: %w", secret.variable, dir, failure.Err)
			} else if err != nil {
				return fmt.Errorf("%s: %w", secret.variable, err)
			}
			value = strings.TrimRight(string(text), "\r\n")
		}
		s.set(secret.key, value, secret.variable)
	}
	return nil
}
