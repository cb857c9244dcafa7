package rig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Broker is Odradek or Apache Kafka, as a process that can be started, ended
// and started again on the same address and data.
type Broker struct {
	Address    string // for clients
	DataDir    string
	Properties string // the path of its server.properties
	// Command is what Start runs. Append to it for an --override, or put strace in front.
	Command []string

	readyMark  string // logged once it serves
	termStatus int    // its exit status after a clean stop

	process *exec.Cmd
	ended   chan struct{}
	exit    error // set before ended is closed
	log     watchedLog
}

// NewNode prepares an Odradek node in dir. The properties, each key=value, win over the rig's.
func NewNode(dir string, properties ...string) (*Broker, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	b, err := newBroker(dir)
	if err != nil {
		return nil, err
	}
	b.Command, b.readyMark = []string{binary, "server", b.Properties}, "msg=serving"
	return b, b.configure(append([]string{"listeners=PLAINTEXT://" + b.Address}, properties...))
}

// NewKafka prepares and formats an Apache Kafka node in dir. With no flags for
// the JVM it gets those that start it soonest.
func NewKafka(dir string, jvm []string, properties ...string) (*Broker, error) {
	b, err := newBroker(dir)
	if err != nil {
		return nil, err
	}
	controller, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	if jvm == nil {
		jvm = quickJVM
	}
	jvm = append(slices.Clone(jvm), "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info")
	b.Command, b.readyMark = java(jvm, "kafka.Kafka", b.Properties).Args, "Kafka Server started"
	b.termStatus = 128 + int(syscall.SIGTERM)
	err = b.configure(append([]string{
		"process.roles=broker,controller",
		"listeners=PLAINTEXT://" + b.Address + ",CONTROLLER://" + controller,
		"controller.listener.names=CONTROLLER",
		"controller.quorum.bootstrap.servers=" + controller,
		"offsets.topic.replication.factor=1",
	}, properties...))
	if err != nil {
		return nil, err
	}
	_, err = Output(Java("kafka.tools.StorageTool", "format", "--standalone", "--cluster-id", "b2RyYWRlay1wZWVyLXJpZw", "--config", b.Properties))
	return b, err
}

func newBroker(dir string) (*Broker, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	return &Broker{Address: address, DataDir: filepath.Join(dir, "data"), Properties: filepath.Join(dir, "server.properties")}, os.MkdirAll(dir, 0o755)
}

func (b *Broker) configure(properties []string) error {
	lines := append([]string{"node.id=1", "log.dirs=" + b.DataDir}, properties...)
	return os.WriteFile(b.Properties, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

// Start returns as soon as the broker says that it serves. If it ends instead,
// the error wraps its [exec.ExitError].
func (b *Broker) Start() error {
	if b.process != nil {
		return errors.New("the broker is running already")
	}
	process := exec.Command(b.Command[0], b.Command[1:]...)
	process.Dir = filepath.Dir(b.Properties)
	process.Stdout, process.Stderr = &b.log, &b.log
	process.SysProcAttr = ownGroup()
	ready := b.log.await(b.readyMark)
	if err := process.Start(); err != nil {
		return err
	}
	b.process, b.ended = process, make(chan struct{})
	go func() {
		b.exit = process.Wait()
		close(b.ended)
	}()

	select {
	case <-ready:
		return nil
	case <-b.ended:
		b.process = nil
		return fmt.Errorf("the broker ended before it served: %w\n%s", b.exit, b.Log())
	case <-time.After(patience):
		b.Kill()
		return fmt.Errorf("the broker did not serve within %v:\n%s", patience, b.Log())
	}
}

// Stop sends SIGTERM, and reports an end that is not clean, or that came before.
// It does nothing to a broker that was not started, or was killed or stopped.
func (b *Broker) Stop() error {
	if b.process == nil {
		return nil
	}
	signalGroup(b.process, syscall.SIGTERM)
	select {
	case <-b.ended:
		state := b.process.ProcessState
		if b.process = nil; state.ExitCode() != b.termStatus {
			return fmt.Errorf("the broker ended with %v:\n%s", state, b.Log())
		}
		return nil
	case <-time.After(patience):
		b.Kill()
		return fmt.Errorf("the broker did not stop within %v:\n%s", patience, b.Log())
	}
}

// Kill is kill -9, and returns when the process is gone.
func (b *Broker) Kill() {
	if b.process != nil {
		signalGroup(b.process, syscall.SIGKILL)
		<-b.ended
		b.process = nil
	}
}

// Pid is the id of the running process, which is a wrapper's if Command has one.
func (b *Broker) Pid() int { return b.process.Process.Pid }

// Log is all that the broker has printed, over all its starts.
func (b *Broker) Log() string {
	b.log.mu.Lock()
	defer b.log.mu.Unlock()
	return string(b.log.text)
}

// A watchedLog keeps what is written to it, and tells when a whole line has a mark.
type watchedLog struct {
	mu   sync.Mutex
	text []byte
	from int // where the watch began
	mark []byte
	seen chan struct{}
}

func (l *watchedLog) await(mark string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.from, l.mark, l.seen = len(l.text), []byte(mark), make(chan struct{})
	return l.seen
}

func (l *watchedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	if l.seen != nil {
		if _, rest, _ := bytes.Cut(l.text[l.from:], l.mark); bytes.Contains(rest, []byte("\n")) {
			close(l.seen)
			l.seen = nil
		}
	}
	return len(p), nil
}
