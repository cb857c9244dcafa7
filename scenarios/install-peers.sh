#!/usr/bin/env bash
# Installs the real peers that the tests tagged `peers` run against. Programs
# come from apt, and the rest goes under the user's cache directory. It does
# nothing when all is there.
set -euo pipefail

kafka_version=4.4.0 # also in internal/rig/peers.go
python_packages=(confluent-kafka==2.16.2 kafka-python==3.0.13 lz4==4.4.5 python-snappy==0.7.3 zstandard==0.26.0)
old_python_packages=(kafka-python==2.0.2 six==1.17.0)
python_schema_packages=('confluent-kafka[avro,json,protobuf]==2.16.2' fastavro==1.15.0 httpx2==2.18.4 jsonschema==4.26.0 protobuf==7.37.1)
mirror_maker_version=4.3.1 # also in internal/rig/peers.go
spring_boot_version=4.2.0
kafkajs_version=2.2.4
cache=${XDG_CACHE_HOME:-$HOME/.cache}/odradek

has() { command -v "$1" >/dev/null; }

install_programs() {
  local missing=() sudo=()
  has javac || missing+=(default-jdk-headless)
  has mvn || missing+=(maven)
  has npm || missing+=(nodejs npm)
  has kcat || missing+=(kcat)
  has openssl || missing+=(openssl)
  has chromium || missing+=(chromium fonts-dejavu-core)
  # The package that would run it as a service is another, zookeeperd.
  [ -e "${ZOOKEEPER_JAR:-/usr/share/java/zookeeper.jar}" ] || missing+=(zookeeper)
  python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
  [ "$(uname)" != Linux ] || has strace || missing+=(strace)
  [ ${#missing[@]} -gt 0 ] || return 0

  if ! has apt-get; then
    echo "install-peers: there is no apt-get here; install the likes of ${missing[*]} and run this again" >&2
    return 1
  fi
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  echo "install-peers: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# once DIR INSTALLER ARGS... fills DIR, unless it was filled with the same ARGS.
# The stamp is written last, so an interrupted run starts over.
once() {
  local dir=$cache/$1 installer=$2
  shift 2
  [ "$(cat "$dir/installed" 2>/dev/null)" != "$*" ] || return 0
  echo "install-peers: $* into $dir"
  rm -rf "$dir"
  mkdir -p "$dir"
  "$installer" "$dir" "$@"
  echo "$*" >"$dir/installed"
}

jars() {
  local dir=$1 coordinates group artifact version
  shift
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>odradek</groupId><artifactId>peers</artifactId><version>0</version><dependencies>'
    for coordinates; do
      IFS=: read -r group artifact version <<<"$coordinates"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version></dependency>"
    done
    echo '</dependencies></project>'
  } >"$dir/pom.xml"
  # slf4j-simple is the one logger, as it is set up by flags alone.
  mvn --batch-mode --quiet --file "$dir/pom.xml" dependency:copy-dependencies \
    -DoutputDirectory="$dir/libs" -DexcludeArtifactIds=log4j-slf4j-impl
}

pip_install() { "$cache/python/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }

venv() {
  python3 -m venv "$1"
  pip_install "${@:2}"
}

# An overlay goes on PYTHONPATH, in front of the venv's newer packages.
overlay() { pip_install --target "$@"; }

modules() { npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$@"; }

install_programs
once "kafka-$kafka_version" jars \
  org.apache.kafka:{kafka_2.13,kafka-clients,kafka-tools}:"$kafka_version" org.slf4j:slf4j-simple:1.7.36
once "streams-$kafka_version" jars org.apache.kafka:{kafka-streams,kafka-streams-test-utils}:"$kafka_version" org.slf4j:slf4j-simple:1.7.36
once "mirror-maker-$mirror_maker_version" jars \
  org.apache.kafka:{connect-mirror,connect-runtime,connect-json,connect-api,kafka-clients,trogdor}:"$mirror_maker_version" org.slf4j:slf4j-simple:1.7.36
once spring jars org.springframework.boot:spring-boot-starter-kafka:"$spring_boot_version"
once kafkajs modules kafkajs@"$kafkajs_version"
once python venv "${python_packages[@]}"
once python-schemas overlay "${python_schema_packages[@]}"
once python-old overlay "${old_python_packages[@]}"
