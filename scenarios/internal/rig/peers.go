package rig

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
)

const (
	kafkaVersion = "4.4.0" // also in install-peers.sh
	kafkaDir     = "kafka-" + kafkaVersion

	mirrorMakerVersion = "4.3.1" // likewise
)

// A Peer is something that install-peers.sh installs.
type Peer struct {
	name    string
	program string // on the PATH, or empty
	dir     string // in the cache, or empty
	file    string // or empty
}

// The peers.
var (
	ApacheKafka    = Peer{name: "Apache Kafka", program: "java", dir: kafkaDir}
	KafkaStreams   = Peer{name: "Kafka Streams", program: "javac", dir: "streams-" + kafkaVersion}
	MirrorMaker    = Peer{name: "MirrorMaker 2", program: "java", dir: "mirror-maker-" + mirrorMakerVersion}
	Trogdor        = Peer{name: "Trogdor", program: "java", dir: MirrorMaker.dir} // of the same release
	PythonClients  = Peer{name: "kafka-python and confluent-kafka", dir: "python"}
	OldKafkaPython = Peer{name: "kafka-python 2.0.2", dir: "python-old"}
	PythonSchemas  = Peer{name: "confluent-kafka's serializers", dir: "python-schemas"}
	Spring         = Peer{name: "Spring Boot", program: "javac", dir: "spring"}
	KafkaJS        = Peer{name: "KafkaJS", program: "node", dir: "kafkajs"}
	Kcat           = Peer{name: "kcat", program: "kcat"}
	Chromium       = Peer{name: "Chromium", program: "chromium"}
	OpenSSL        = Peer{name: "OpenSSL", program: "openssl"}
	Strace         = Peer{name: "strace", program: "strace"}
	ZooKeeper      = Peer{name: "Apache ZooKeeper", program: "java", file: zooKeeperJar}
)

// Missing returns nil if the peer is installed, and otherwise says how to get it.
func (p Peer) Missing() error {
	var err error
	if p.program != "" {
		_, err = exec.LookPath(p.program)
	}
	if p.dir != "" && err == nil {
		_, err = os.Stat(cached(p.dir, "installed"))
	}
	if p.file != "" && err == nil {
		_, err = os.Stat(p.file)
	}
	if err != nil {
		return fmt.Errorf("missing %s, which scenarios/install-peers.sh installs: %w", p.name, err)
	}
	return nil
}

const quietLogger = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"

// quickJVM suits a short life: no optimizing compiler, and the simplest collector.
var quickJVM = []string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

// Java returns the command that runs a class, or a source file, with the jars of [ApacheKafka].
func Java(main string, args ...string) *exec.Cmd { return java(quickJVM, main, args...) }

func java(flags []string, main string, args ...string) *exec.Cmd {
	own := []string{quietLogger, "-cp", cached(kafkaDir, "libs", "*"), main}
	return exec.Command("java", slices.Concat(flags, own, args)...)
}

// Compile returns the command that compiles a source file, against the peer's jars, into a directory.
func (p Peer) Compile(classes, source string) *exec.Cmd {
	return exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", cached(p.dir, "libs", "*"), "-d", classes, source)
}

// Java returns the command that runs a class with the peer's jars and that directory.
// The JVM's temporary files go there too, as one that is killed leaves them behind.
func (p Peer) Java(classes, main string, args ...string) *exec.Cmd {
	return p.JavaWith(quickJVM, classes, main, args...)
}

// JavaWith is [Peer.Java] with other flags for the JVM than those for a short life.
func (p Peer) JavaWith(jvm []string, classes, main string, args ...string) *exec.Cmd {
	own := []string{quietLogger, "-Djava.io.tmpdir=" + classes, "-cp", classes + ":" + cached(p.dir, "libs", "*"), main}
	return exec.Command("java", slices.Concat(jvm, own, args)...)
}

// NodeJS returns the command that runs a script with [KafkaJS].
func NodeJS(script string, args ...string) *exec.Cmd {
	command := exec.Command("node", append([]string{script}, args...)...)
	command.Env = append(os.Environ(), "NODE_PATH="+cached(KafkaJS.dir, "node_modules"))
	return command
}

// Python returns the command that runs a script with the packages of
// [PythonClients], or with those of [OldKafkaPython] or [PythonSchemas] in front of them.
func Python(packages Peer, script string, args ...string) *exec.Cmd {
	command := exec.Command(cached(PythonClients.dir, "bin", "python"), append([]string{"-B", script}, args...)...)
	command.Env = append(os.Environ(), "PYTHONPATH="+cached(packages.dir))
	return command
}
