package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

const (
	takeoverPartitions = 10_000
	takeoverLimit      = 5 * time.Second
	takeoverRounds     = 3
)

// measureTakeovers times a new controller on ZooKeeper, with the partitions in one
// topic and in a topic each. Apache Kafka has no such mode any more.
func measureTakeovers() (figures []figure, err error) {
	for _, topics := range []int{1, takeoverPartitions} {
		worst, err := measureTakeover(topics)
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("ZooKeeper, takeover of %d partitions in %d topics, ms", takeoverPartitions, topics)
		figures = append(figures, figure{name, milliseconds(worst), milliseconds(takeoverLimit)})
	}
	return figures, nil
}

// measureTakeover goes from the deletion of /controller until the winner has made a change.
func measureTakeover(topics int) (worst time.Duration, err error) {
	dir, err := os.MkdirTemp("", "odradek-bench-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the figures matter more
	ensemble, err := rig.NewEnsemble(filepath.Join(dir, "ensemble"), 3)
	if err != nil {
		return 0, err
	}
	defer ensemble.Kill()
	ensemble.JVM = []string{"-Xmx1000m"} // as its start script has it
	cluster, err := rig.NewCluster(dir, rig.Layout{Brokers: 3, Ensemble: ensemble})
	if err != nil {
		return 0, err
	}
	defer cluster.Kill()
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(cluster.Addresses(), ",")...), kgo.RequestTimeoutOverhead(time.Minute))
	if err != nil {
		return 0, err
	}
	defer client.Close()
	ctx, admin := context.Background(), kadm.NewClient(client)
	names := make([]string, topics)
	for i := range names {
		names[i] = fmt.Sprint("bench-", i)
	}
	if err := errors.Join(ensemble.Start(), cluster.Start()); err != nil {
		return 0, err
	}
	admin.SetTimeoutMillis(int32(maxOutage.Milliseconds()))
	created, err := admin.CreateTopics(ctx, int32(takeoverPartitions/topics), 3, nil, names...)
	if err := cmp.Or(err, created.Error(), awaitIdle(cluster)); err != nil {
		return 0, err
	}
	for round := range takeoverRounds {
		var before int
		if err := ensemble.ReadJSON("/controller_epoch", &before); err != nil {
			return 0, err
		}
		began := time.Now()
		err := cmp.Or(ensemble.Delete("/controller"), rig.Await(func() error {
			var epoch int
			if err := ensemble.ReadJSON("/controller_epoch", &epoch); err != nil || epoch > before {
				return err
			}
			return errors.New("nobody has won /controller")
		}))
		if err == nil { // only the winner can write now
			_, err = admin.CreateTopic(ctx, 1, 3, nil, fmt.Sprint("after-", round))
		}
		if worst = max(worst, time.Since(began)); err != nil {
			return 0, err
		}
		if err := awaitIdle(cluster); err != nil {
			return 0, err
		}
	}
	return worst, nil
}

// awaitIdle waits for a second in which the brokers together use under a fifth of a core.
func awaitIdle(cluster *rig.Cluster) error {
	s := &session{cluster: cluster}
	for began := time.Now(); time.Since(began) < scalePatience; {
		if _, cpu, err := s.timed(func() error { time.Sleep(time.Second); return nil }); err != nil || cpu <= time.Second/5 {
			return err
		}
	}
	return errors.New("the brokers stay busy")
}
