package groups

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// A Position is what is known of a partition whose offset is reset.
type Position struct {
	Start, End int64
	Committed  int64 // or -1
	Given      int64 // by the Reset's At or File
}

// A Reset moves groups' offsets.
type Reset struct {
	// Topics is nil for those that the group has offsets in, or that File names.
	Topics Selection
	File   File
	At     *time.Time
	// To gives the new offset, which is then kept within the log.
	To              func(Position) (int64, error)
	Execute, Export bool
}

// Run plans for all groups before it changes any.
func (r *Reset) Run(ctx context.Context, s client.Session, ids []string) error {
	if err := r.File.check(ids, s.Warnings); err != nil {
		return err
	}
	t, plans := table.New("GROUP TOPIC PARTITION NEW-OFFSET"), make([]kadm.Offsets, len(ids))
	for i, id := range ids {
		plan, err := r.plan(ctx, s, id)
		if err != nil {
			return about(id, err)
		}
		for _, p := range client.Sorted(plan) {
			t = append(t, []string{id, p.Topic, fmt.Sprint(p.Index), fmt.Sprint(plan[p])})
			plans[i].AddOffset(p.Topic, p.Index, plan[p], -1)
		}
	}
	for i, id := range ids {
		if !r.Execute || len(plans[i]) == 0 {
			continue
		}
		if err := kadm.NewClient(s.Client).CommitAllOffsets(ctx, id, plans[i]); err != nil {
			return about(id, err)
		}
	}
	if r.Export {
		return csv.NewWriter(s.Out).WriteAll(t.Without(len(ids) == 1, "GROUP")[1:])
	}
	return t.Print(s.Out)
}

func (r *Reset) plan(ctx context.Context, s client.Session, id string) (map[client.Partition]int64, error) {
	switch g, err := find(ctx, s, id); {
	case errors.Is(err, kerr.GroupIDNotFound) && (r.Topics != nil || r.File != nil): // it gets its offsets before its first member
	case err != nil:
		return nil, err
	case len(g.members) > 0:
		return nil, kerr.NonEmptyGroup
	}
	offsets, err := committed(ctx, s, id)
	if err != nil {
		return nil, err
	}
	given := map[client.Partition]int64{}
	maps.Copy(given, r.File[""])
	maps.Copy(given, r.File[id])
	selection, named := r.Topics, client.Sorted(offsets)
	if r.File != nil {
		named = client.Sorted(given)
	}
	if selection == nil {
		selection = Selection{}
		for _, p := range named {
			selection[p.Topic] = append(selection[p.Topic], p.Index)
		}
	}
	partitions, err := selection.resolve(ctx, s)
	if err != nil {
		return nil, err
	} else if len(partitions) == 0 {
		fmt.Fprintf(s.Warnings, "warning: there is no offset of group %q to reset\n", id)
		return nil, nil
	}
	positions, err := r.positions(ctx, s, partitions, given)
	plan := map[client.Partition]int64{}
	for i := 0; i < len(partitions) && err == nil; i++ {
		p, at := partitions[i], positions[i]
		if o, ok := offsets[p]; ok {
			at.Committed = o.At
		}
		wanted, failure := r.To(at)
		if plan[p] = min(max(wanted, at.Start), at.End); failure != nil {
			err = fmt.Errorf("%s: %w", p, failure)
		} else if plan[p] != wanted {
			fmt.Fprintf(s.Warnings, "warning: %s has the offsets %d to %d, so it gets %d and not %d\n", p, at.Start, at.End, plan[p], wanted)
		}
	}
	return plan, err
}

func (r *Reset) positions(ctx context.Context, s client.Session, partitions []client.Partition, given map[client.Partition]int64) (all []Position, _ error) {
	admin, topics := kadm.NewClient(s.Client), topicsOf(partitions)
	starts, startErr := admin.ListStartOffsets(ctx, topics...)
	ends, endErr := admin.ListEndOffsets(ctx, topics...)
	timed, timeErr := ends, error(nil)
	if r.At != nil {
		timed, timeErr = admin.ListOffsetsAfterMilli(ctx, max(r.At.UnixMilli(), 0), topics...)
	}
	for _, p := range partitions {
		start, hasStart := starts.Lookup(p.Topic, p.Index)
		end, hasEnd := ends.Lookup(p.Topic, p.Index)
		at, hasTime := timed.Lookup(p.Topic, p.Index)
		if err := cmp.Or(start.Err, end.Err, at.Err); err != nil || !hasStart || !hasEnd || !hasTime {
			return nil, fmt.Errorf("cannot list the offsets of %s: %w", p, cmp.Or(err, startErr, endErr, timeErr, error(kerr.LeaderNotAvailable)))
		}
		if r.File != nil {
			at.Offset = given[p]
		}
		all = append(all, Position{start.Offset, end.Offset, -1, at.Offset})
	}
	return all, nil
}
