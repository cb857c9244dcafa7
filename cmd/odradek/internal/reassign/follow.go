package reassign

import (
	"context"
	"fmt"
	"slices"
	"time"

	"odradek/cmd/odradek/internal/client"
)

const (
	followInterval = 250 * time.Millisecond
	// newsDelay is how long a broker may take to hear what the controller has said.
	newsDelay = 5 * time.Second
)

// follow waits until none of the partitions moves, and returns the cluster as it is then.
func follow(ctx context.Context, s client.Session, awaited Plan, moves map[client.Partition]move, run Run) (survey, error) {
	if run.Done != nil {
		defer run.Done()
	}
	for lastMoving := time.Now(); ; {
		moving, err := s.Reassignments(ctx)
		if err != nil {
			return survey{}, err
		}
		if slices.ContainsFunc(client.Sorted(moving), func(p client.Partition) bool { return awaited[p] != nil }) {
			if run.Progress != nil {
				run.Progress(progress(awaited, moves, moving, measure(ctx, s, awaited)))
			}
			lastMoving = time.Now()
		} else if v, err := takeSurvey(ctx, s); err != nil || len(v.astray(awaited)) == 0 || time.Since(lastMoving) > newsDelay {
			return v, err
		}
		select {
		case <-ctx.Done():
			return survey{}, ctx.Err()
		case <-time.After(followInterval):
		}
	}
}

// progress goes by bytes, or by partitions if there are none to copy or the brokers do not tell.
func progress(awaited Plan, moves map[client.Partition]move, moving map[client.Partition]client.Reassignment, z sizes) (share float64, text string) {
	var arrived int
	var copied, all int64
	for p := range awaited {
		_, underWay := moving[p]
		arrived += one(!underWay)
		for _, id := range moves[p].to {
			if all += z.whole(p); underWay {
				copied += z[p][id]
			} else {
				copied += z.whole(p)
			}
		}
	}
	text = fmt.Sprintf("%d of %d %s", arrived, len(awaited), plural("partition", len(awaited)))
	if all == 0 {
		return float64(arrived) / float64(len(awaited)), text
	}
	return float64(copied) / float64(all), fmt.Sprintf("%s, %s of %s", text, inUnits(copied), inUnits(all))
}

// astray lists the partitions of a plan that are elsewhere. One that was deleted is not.
func (v survey) astray(plan Plan) []client.Partition {
	return slices.DeleteFunc(client.Sorted(plan), func(p client.Partition) bool {
		return v.bound[p] == nil || slices.Equal(v.bound[p], plan[p])
	})
}
