// Package status asks a cluster how it is, and says so in a few lines.
package status

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
	"odradek/node/health"
)

// patience is how long a broker has to answer, before its silence is the news.
const patience = 5 * time.Second

// Ask returns the verdict.
func Ask(ctx context.Context, s client.Session) (health.Report, error) {
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, s.Client)
	if err != nil {
		return health.Report{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	replies := make([]health.Answer, len(metadata.Brokers))
	var asking sync.WaitGroup
	for i, b := range metadata.Brokers {
		asking.Go(func() {
			replies[i].Response, replies[i].Err = health.Request().RequestWith(ctx, s.Client.Broker(int(b.NodeID)))
		})
	}
	var quorum *kmsg.DescribeQuorumResponse
	version, quorumErr := s.MaxVersion(ctx, kmsg.DescribeQuorum)
	if version >= 0 {
		quorum, quorumErr = health.QuorumRequest().RequestWith(ctx, s.Client)
	}
	asking.Wait()
	answers := map[int32]health.Answer{}
	for i, a := range replies {
		if a.Err == nil {
			err = cmp.Or(err, client.Refusal(a.Response.ErrorCode, nil))
		} else if ctx.Err() != nil {
			a.Err = fmt.Errorf("it has been silent for %v", patience)
		}
		answers[metadata.Brokers[i].NodeID] = a
	}
	report := health.Diagnose(metadata, answers)
	if version >= 0 {
		report.JudgeQuorum(quorum, quorumErr)
	}
	return report, err
}

// Print writes the verdict for a person.
func Print(out io.Writer, r health.Report) {
	verdict := "is well"
	if len(r.Problems) > 0 {
		verdict = "is not well"
	}
	fmt.Fprintf(out, "The cluster %s %s.\nbrokers: %d, topics: %d, partitions: %d", table.Shown(r.Cluster), verdict, r.Brokers, r.Topics, r.Partitions)
	if r.Controller >= 0 {
		fmt.Fprintf(out, ", controller: node %d", r.Controller)
	}
	fmt.Fprintln(out)
	for _, problem := range r.Problems {
		fmt.Fprintln(out, "-", table.Shown(problem))
	}
}
