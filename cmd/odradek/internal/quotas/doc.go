// Package quotas shows and changes what kafka-configs.sh treats as the settings
// of users, client ids and addresses: their quotas, and a user's SCRAM credentials.
//
// A password is salted and hashed here. It is neither sent nor printed.
package quotas
