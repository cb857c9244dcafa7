package client

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
)

// ofTransactions is the kind of coordinator that is not a group's.
const ofTransactions = 1

// A coordinator is the way to a group's or a transactional id's, on a connection of its own.
type coordinator struct {
	client *Client
	key    string
	kind   int8
	lane   lane

	id      int32
	address string // empty until it is found
	moved   bool
	finding bool
	backoff backoff
	waiting []*call // for the address, until their deadlines
}

// ask makes one attempt at a request, which the coordinator may hold for a time.
// Verdict finds the refusal in a response.
func ask[Response kmsg.Response](k *coordinator, request kmsg.Request, wait time.Duration, verdict func(Response) error, done func(Response, error)) {
	c := newCall(request, func(response Response, err error) {
		if err == nil {
			err = verdict(response)
		}
		refusal, refused := errors.AsType[*kerr.Error](err)
		if err != nil && !refused || refusal == kerr.NotCoordinator || refusal == kerr.CoordinatorNotAvailable {
			k.moved, k.client.unflushed = k.address != "", true
		}
		done(response, err)
	})
	c.wait, c.deadline = wait, k.client.env.Clock.Now().Add(k.client.options.RequestTimeout)
	k.waiting, k.client.unflushed = append(k.waiting, c), true
}

func (k *coordinator) flush(now env.Time) {
	if k.moved {
		// The broker that named it may be cut off from the controller, and name it for ever.
		old := k.address
		k.address, k.moved = "", false
		k.client.bootstraps++
		k.client.hangUp(old, k.lane)
	}
	for len(k.waiting) > 0 && (k.address != "" || k.waiting[0].deadline <= now) {
		c := k.waiting[0]
		if k.waiting = slices.Delete(k.waiting, 0, 1); k.address != "" {
			k.client.send(k.address, k.lane, c)
		} else {
			c.done(nil, ErrTimeout)
		}
	}
	if len(k.waiting) > 0 && !k.finding && now >= k.backoff.until {
		k.find()
	}
}

func (k *coordinator) deadline() env.Time {
	switch {
	case len(k.waiting) == 0:
		return env.Never
	case k.finding:
		return k.waiting[0].deadline
	}
	return min(k.waiting[0].deadline, k.backoff.until)
}

// idle reports whether no callback is still to run.
func (k *coordinator) idle() bool {
	c := k.client.connection(k.address, k.lane)
	return len(k.waiting) == 0 && (c == nil || len(c.unsent)+len(c.unanswered) == 0)
}

func (k *coordinator) find() {
	k.finding = true
	request := &kmsg.FindCoordinatorRequest{CoordinatorType: k.kind, CoordinatorKey: k.key, CoordinatorKeys: []string{k.key}}
	k.client.sendAnywhere(newCall(request, func(response *kmsg.FindCoordinatorResponse, err error) {
		var row kmsg.FindCoordinatorResponseCoordinator
		switch {
		case err != nil:
		case response.Version >= 4: // KIP-699
			row, err = onlyRow(k.client, response.Coordinators)
		default:
			row.ErrorCode, row.NodeID, row.Host, row.Port = response.ErrorCode, response.NodeID, response.Host, response.Port
		}
		k.finding, k.client.unflushed = false, true
		if k.backoff.finished(k.client, err == nil && row.ErrorCode == 0); row.ErrorCode != 0 {
			k.client.bootstraps++
			k.client.noteRefusal(strconv.Quote(k.key), kerr.ErrorForCode(row.ErrorCode))
		} else if err == nil {
			k.id, k.address = row.NodeID, hostPort(row.Host, row.Port)
		}
	}))
}
