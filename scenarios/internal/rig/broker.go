package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Broker is Odradek, Apache Kafka or a ZooKeeper server, as a process that can be started, ended
// and started again on the same address and data.
type Broker struct {
	ID      int32
	Address string // for clients
	// ControllerAddress is listened on only where the properties say so.
	ControllerAddress string
	DataDir           string
	Properties        string // the path of its server.properties
	// Command is what Start runs. Append to it for an --override, or put strace in front.
	Command []string

	readyMark  string // logged once it serves
	termStatus int    // its exit status after a clean stop

	process *exec.Cmd
	paused  bool
	ready   <-chan struct{}
	ended   chan struct{}
	exit    error // set before ended is closed
	log     watchedLog
}

// NewNode prepares an Odradek node in dir. The properties, each key=value, win over the rig's.
func NewNode(dir string, properties ...string) (*Broker, error) {
	b, err := newBroker(dir, 1)
	if err != nil {
		return nil, err
	}
	return b, b.beOdradek(append([]string{"listeners=PLAINTEXT://" + b.Address}, properties...))
}

// NewKafka prepares and formats an Apache Kafka node in dir. With no flags for
// the JVM it gets those that start it soonest.
func NewKafka(dir string, jvm []string, properties ...string) (*Broker, error) {
	b, err := newBroker(dir, 1)
	if err != nil {
		return nil, err
	}
	return b, b.beKafka(jvm, append([]string{
		"process.roles=broker,controller",
		"listeners=PLAINTEXT://" + b.Address + ",CONTROLLER://" + b.ControllerAddress,
		"controller.listener.names=CONTROLLER",
		"controller.quorum.bootstrap.servers=" + b.ControllerAddress,
		"offsets.topic.replication.factor=1",
	}, properties...), "--standalone")
}

// NewStandIn prepares a program that takes an address and a directory as its last
// arguments, and prints readyMark once it listens.
func NewStandIn(dir, readyMark string, command ...string) (*Broker, error) {
	b, err := newBroker(dir, 1)
	b.Command, b.readyMark = append(slices.Clip(command), b.Address, b.DataDir), readyMark
	return b, err
}

func newBroker(dir string, id int32) (*Broker, error) {
	b := &Broker{ID: id, DataDir: filepath.Join(dir, "data"), Properties: filepath.Join(dir, "server.properties")}
	var errs [2]error
	b.Address, errs[0] = FreeAddress()
	b.ControllerAddress, errs[1] = FreeAddress()
	return b, errors.Join(errs[0], errs[1], os.MkdirAll(dir, 0o755))
}

func (b *Broker) beOdradek(properties []string) error {
	binary, err := Binary()
	b.Command, b.readyMark = []string{binary, "server", b.Properties}, "msg=serving"
	return errors.Join(err, b.configure(properties))
}

func (b *Broker) beKafka(jvm, properties []string, formatFlags ...string) error {
	if jvm == nil {
		jvm = quickJVM
	}
	jvm = append(slices.Clone(jvm), "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info")
	b.Command, b.readyMark = java(jvm, "kafka.Kafka", b.Properties).Args, "Kafka Server started"
	b.termStatus = 128 + int(syscall.SIGTERM)
	if err := b.configure(properties); err != nil {
		return err
	}
	format := []string{"format", "--cluster-id", "b2RyYWRlay1wZWVyLXJpZw", "--config", b.Properties}
	_, err := Output(Java("kafka.tools.StorageTool", append(format, formatFlags...)...))
	return err
}

func (b *Broker) configure(properties []string) error {
	id := "node.id="
	if slices.ContainsFunc(properties, func(p string) bool { return strings.HasPrefix(p, "zookeeper.connect=") }) {
		id = "broker.id="
	}
	return b.write(append([]string{fmt.Sprint(id, b.ID), "log.dirs=" + b.DataDir}, properties...))
}

func (b *Broker) write(lines []string) error {
	return os.WriteFile(b.Properties, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

// Start returns as soon as the broker says that it serves. If it ends instead,
// the error wraps its [exec.ExitError].
func (b *Broker) Start() error {
	if err := b.Launch(); err != nil {
		return err
	}
	return b.AwaitServing()
}

// Launch is the first half of Start, for a node that cannot serve before others run.
func (b *Broker) Launch() error {
	if b.process != nil {
		return errors.New("the broker is running already")
	}
	process := exec.Command(b.Command[0], b.Command[1:]...)
	process.Dir = filepath.Dir(b.Properties)
	output, err := b.log.follow()
	if err != nil {
		return err
	}
	defer output.Close() //nolint:errcheck // the process has its own
	process.Stdout, process.Stderr = output, output
	process.SysProcAttr = ownGroup()
	b.ready = b.log.await(b.readyMark)
	if err := process.Start(); err != nil {
		return err
	}
	b.process, b.paused, b.ended = process, false, make(chan struct{})
	go func() {
		b.exit = process.Wait()
		b.log.catchUp()
		close(b.ended)
	}()
	return nil
}

// AwaitServing is the second half of Start.
func (b *Broker) AwaitServing() error {
	select {
	case <-b.ready:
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
	if b.paused {
		b.Resume()
	}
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

// Pause is SIGSTOP.
func (b *Broker) Pause() {
	signalGroup(b.process, syscall.SIGSTOP)
	b.paused = true
}

// Resume is SIGCONT.
func (b *Broker) Resume() {
	signalGroup(b.process, syscall.SIGCONT)
	b.paused = false
}

// Wipe kills the broker and removes its data.
func (b *Broker) Wipe() error {
	b.Kill()
	return os.RemoveAll(b.DataDir)
}

// Limit puts the node under a ulimit, such as -n, from its next start on.
func (b *Broker) Limit(resource string, value int) {
	b.Command = append([]string{"sh", "-c", fmt.Sprintf(`ulimit %s %d && exec "$@"`, resource, value), "sh"}, b.Command...)
}

// Pid is the id of the running process, which is a wrapper's if Command has one.
func (b *Broker) Pid() int { return b.process.Process.Pid }

// Log is all that the broker has printed, over all its starts.
func (b *Broker) Log() string { return b.log.String() }
