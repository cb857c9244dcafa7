#!/bin/sh
# Runs a node with the defaults that a container needs.
set -eu
mounted=/mnt/shared/config/server.properties

unsaid() { ! grep -Eqs "^[[:space:]]*($1)[[:space:]=:]" "$mounted"; }

# A node's own default, localhost, could not be reached through a published port.
if [ -z "${KAFKA_LISTENERS:-}${KAFKA_ADVERTISED_LISTENERS:-}" ] && unsaid '(advertised\.)?listeners'; then
  export KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://localhost:9092
fi
if [ -z "${KAFKA_LOG_DIRS:-}${KAFKA_LOG_DIR:-}" ] && unsaid 'log\.dirs?'; then
  export KAFKA_LOG_DIRS=/var/lib/kafka/data
fi
if [ -e "$mounted" ]; then
  set -- "$mounted" "$@"
fi
exec odradek server "$@"
