// Package keyring turns Kafka's ssl.* settings into configurations of crypto/tls. It reads
// stores of JKS, PKCS12 and PEM, and reads them again when their files change.
//
// No error of it has a password or a key in it. It imports env.
package keyring
