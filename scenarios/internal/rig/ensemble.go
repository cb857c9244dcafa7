package rig

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// zooKeeperJar is Debian's, whose manifest names the rest of the class path.
var zooKeeperJar = cmp.Or(os.Getenv("ZOOKEEPER_JAR"), "/usr/share/java/zookeeper.jar")

// An Ensemble is Apache ZooKeeper. Its tick is 200 ms, and it grants sessions of 400 ms to a minute.
type Ensemble struct {
	// Servers can be killed and paused. [Ensemble.Start] starts them.
	Servers []*Broker
	// JVM has the servers' flags. It suits a short life unless it is changed.
	JVM []string

	operator operator
}

// NewEnsemble prepares servers in dir. The properties, each key=value of a zoo.cfg, win over the rig's.
func NewEnsemble(dir string, servers int, properties ...string) (*Ensemble, error) {
	e := &Ensemble{JVM: quickJVM}
	common := []string{
		"tickTime=200", "initLimit=100", "syncLimit=50", "maxSessionTimeout=60000", "maxClientCnxns=0",
		"clientPortAddress=127.0.0.1", "admin.enableServer=false", "preAllocSize=1024",
	}
	for id := range int32(servers) {
		s, err := newBroker(filepath.Join(dir, fmt.Sprint("zookeeper-", id+1)), id+1)
		election, portErr := FreeAddress()
		if err := errors.Join(err, portErr); err != nil {
			return nil, err
		}
		e.Servers = append(e.Servers, s)
		if servers > 1 {
			common = append(common, fmt.Sprintf("server.%d=%s:%s", s.ID, s.ControllerAddress, portOf(election)))
		}
	}
	return e, atOnce(e.Servers, func(s *Broker) error {
		return errors.Join(
			os.MkdirAll(s.DataDir, 0o755),
			os.WriteFile(filepath.Join(s.DataDir, "myid"), fmt.Append(nil, s.ID), 0o644),
			s.write(slices.Concat(common, []string{"dataDir=" + s.DataDir, "clientPort=" + portOf(s.Address)}, properties)))
	})
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func zooKeeperJava(flags []string, main string, args ...string) *exec.Cmd {
	classPath := zooKeeperJar + ":" + filepath.Join(filepath.Dir(zooKeeperJar), "slf4j-simple.jar")
	own := []string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", classPath, "org.apache.zookeeper." + main}
	return exec.Command("java", slices.Concat(flags, own, args)...)
}

// CLI returns the command that has zkCli carry out one of its own.
func (e *Ensemble) CLI(args ...string) *exec.Cmd {
	return zooKeeperJava(quickJVM, "ZooKeeperMain", append([]string{"-server", e.Addresses()}, args...)...)
}

// Addresses is a zookeeper.connect without a chroot.
func (e *Ensemble) Addresses() string { return addressesOf(e.Servers) }

// Start runs the servers that do not run, and returns when all serve.
func (e *Ensemble) Start() error {
	for _, s := range e.Servers {
		s.Command = zooKeeperJava(e.JVM, "server.quorum.QuorumPeerMain", s.Properties).Args
	}
	if err := launch(e.Servers); err != nil {
		return err
	}
	_, err := e.AwaitLeader()
	return err
}

// AwaitLeader waits until the servers that run and are not paused serve, and returns the one that leads.
func (e *Ensemble) AwaitLeader() (leader *Broker, err error) {
	err = Await(func() error {
		leader = nil
		for _, s := range e.Servers {
			if s.process == nil || s.paused {
				continue
			}
			status, err := statusOf(s)
			if !strings.Contains(status, "Mode: ") {
				time.Sleep(50 * time.Millisecond) // leave it the processor
				return errors.Join(fmt.Errorf("ZooKeeper server %d says %q\n%s", s.ID, status, s.Log()), err)
			} else if !strings.Contains(status, "Mode: follower") {
				leader = s
			}
		}
		if leader == nil {
			return errors.New("no ZooKeeper server leads")
		}
		return nil
	})
	return leader, err
}

func statusOf(server *Broker) (string, error) {
	conn, err := net.Dial("tcp", server.Address)
	if err != nil {
		return "", err
	}
	err = conn.SetDeadline(time.Now().Add(5 * time.Second))
	_, writeErr := io.WriteString(conn, "srvr")
	status, readErr := io.ReadAll(conn)
	return string(status), errors.Join(err, writeErr, readErr, conn.Close())
}

// Kill is kill -9 of all servers.
func (e *Ensemble) Kill() {
	e.operator.leave()
	for _, s := range e.Servers {
		s.Kill()
	}
}
