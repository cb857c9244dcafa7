// Package auth is SASL from both ends: an [Exchange] checks a client by SCRAM (RFC 5802),
// PLAIN (RFC 4616) or OAUTHBEARER (RFC 7628), and a [Dialogue] logs in at a broker.
//
// Invariants:
//   - A secret is compared in constant time, and is in no error.
//   - A user that does not exist goes through the same steps as one that does, with
//     a salt that stays the same, and is told the same as after a wrong password.
//   - A login rests on the credentials as they are at its last step.
//
// It imports config, kafka and frozen.
package auth
