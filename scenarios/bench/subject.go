package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// A subject is what is measured.
type subject string

const (
	odradek subject = "odradek"
	kafka   subject = "kafka"
	floor   subject = "floor"
)

var (
	// kafkaJVM is the heap and the collector that Kafka's start script chooses.
	kafkaJVM = strings.Fields("-Xms1g -Xmx1g -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:MaxInlineLevel=15")
	// kafkaAlone is what Odradek works out for itself on one node.
	kafkaAlone = []string{"transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1"}
)

func chooseSubjects(names []string) (chosen []subject, err error) {
	all := []subject{odradek, kafka, floor}
	for _, name := range names {
		if chosen = append(chosen, subject(name)); !slices.Contains(all, subject(name)) {
			return nil, fmt.Errorf("%q is none of %v", name, all)
		}
	}
	if chosen == nil {
		chosen = all
	}
	if slices.Contains(chosen, kafka) {
		err = rig.ApacheKafka.Missing()
	}
	return chosen, err
}

func (of subject) measure(p part) (figures []figure, err error) {
	s := &session{subject: of}
	if s.dir, err = os.MkdirTemp("", "odradek-bench-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(s.dir) //nolint:errcheck // the figures matter more
	if p.nodes > 1 {
		s.prefix = fmt.Sprintf("%d replicas, ", p.nodes)
		s.cluster, err = rig.NewCluster(s.dir, rig.Layout{Brokers: p.nodes, Kafka: of == kafka, JVM: kafkaJVM})
	} else {
		var node *rig.Broker
		node, err = s.prepareNode(p.secure)
		s.cluster = rig.Alone(node)
	}
	if err != nil {
		return nil, err
	}
	defer s.cluster.Kill()
	err = p.measure(s)
	return s.figures, err
}

func (s *session) prepareNode(secure bool) (*rig.Broker, error) {
	switch {
	case s.subject == floor:
		self, errSelf := os.Executable()
		node, err := rig.NewStandIn(s.dir, floorReady, self, serveFloorArgument)
		return node, errors.Join(errSelf, err)
	case secure:
		authority := certs.NewAuthority(keeper(s.dir))
		node, err := rig.NewGuarded(s.dir, s.subject == kafka, kafkaJVM, []string{"SSL"}, authority.Properties(authority.Issue(keeper(s.dir), "broker"))...)
		s.secure = func() (*rawclient.Conn, error) {
			stream, err := tls.Dial("tcp", node.Addresses["SSL"], authority.Client(nil))
			return rawclient.Over(stream), err
		}
		return node.Broker, err
	case s.subject == kafka:
		return rig.NewKafka(s.dir, kafkaJVM, kafkaAlone...)
	}
	return rig.NewNode(s.dir)
}

// A keeper is the directory for certificates, as a [certs.Owner].
type keeper string

func (keeper) Helper()           {}
func (keeper) Fatal(args ...any) { log.Fatal(args...) }

func (k keeper) TempDir() string {
	dir, err := os.MkdirTemp(string(k), "")
	if err != nil {
		k.Fatal(err)
	}
	return dir
}
