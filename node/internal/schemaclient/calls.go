package schemaclient

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"odradek/node/internal/http1"
	"odradek/node/internal/schema"
)

// Latest is the number that stands for a subject's last version which is not deleted.
const Latest = -1

// NotFound reports whether an error says that there is no such subject, version or schema.
func NotFound(err error) bool {
	refusal, ok := errors.AsType[*http1.Error](err)
	return ok && refusal.Code/100 == 404
}

func refusalIn(response http1.Response) *http1.Error {
	refusal := &http1.Error{}
	if json.Unmarshal(response.Body, refusal) != nil || refusal.Status() != response.Status {
		return http1.Errorf(response.Status, "The server has answered %.200q.", response.Body)
	}
	return refusal
}

func ask[Answer any](c *Client, request http1.Request, done func(Answer, error)) {
	c.send(request, func(response http1.Response, err error) {
		var answer Answer
		switch {
		case err != nil:
		case response.Status != 200:
			err = refusalIn(response)
		case json.Unmarshal(response.Body, &answer) != nil:
			err = fmt.Errorf("the answer to %s is not one of a schema registry", request.Target())
		}
		done(answer, err)
	})
}

func get(deleted bool, path ...string) http1.Request {
	r := http1.Request{Method: "GET", Path: path}
	if deleted {
		r.Query = url.Values{"deleted": {"true"}}
	}
	return r
}

func post(s schema.Schema, path ...string) http1.Request {
	return http1.Request{Method: "POST", Path: path, Body: http1.Marshal(s)}
}

// Register makes a schema the next version of a subject, unless it is one already.
func (c *Client) Register(subject string, s schema.Schema, done func(schema.ID, error)) {
	ask(c, post(s, "subjects", subject, "versions"), func(v schema.Version, err error) { done(v.ID, err) })
}

// LookUp finds a schema among the versions of a subject that are not deleted.
func (c *Client) LookUp(subject string, s schema.Schema, done func(schema.Version, error)) {
	ask(c, post(s, "subjects", subject), done)
}

// Version gets one by its number, even if it is softly deleted, or else the [Latest].
func (c *Client) Version(subject string, number int32, done func(schema.Version, error)) {
	ask(c, get(number != Latest, "subjects", subject, "versions", strconv.Itoa(int(number))), done)
}

// Versions gets all of a subject, the oldest first, with those that are softly deleted. A subject that does not exist has none.
func (c *Client) Versions(subject string, done func([]schema.Version, error)) {
	var all []schema.Version
	var next func(numbers []int32, err error)
	next = func(numbers []int32, err error) {
		switch {
		case err != nil && !NotFound(err):
			done(nil, err)
		case len(numbers) == 0:
			done(all, nil)
		default:
			c.Version(subject, numbers[0], func(v schema.Version, err error) {
				if err == nil {
					all = append(all, v)
				}
				next(numbers[1:], err)
			})
		}
	}
	ask(c, get(true, "subjects", subject, "versions"), next)
}

// ByID gets a schema with all that it refers to.
func (c *Client) ByID(id schema.ID, done func(schema.Resolved, error)) {
	ask(c, get(false, "schemas", "ids", strconv.Itoa(int(id))), func(s schema.Schema, err error) {
		if err != nil {
			done(schema.Resolved{}, err)
		} else {
			c.Resolve(s, done)
		}
	})
}

var errNotFetched = errors.New("not fetched yet")

// Resolve gets all that a schema refers to. For one without references it calls done before it returns.
func (c *Client) Resolve(s schema.Schema, done func(schema.Resolved, error)) {
	c.resolve(s, map[schema.Reference]schema.Schema{}, done)
}

func (c *Client) resolve(s schema.Schema, fetched map[schema.Reference]schema.Schema, done func(schema.Resolved, error)) {
	var wanted schema.Reference
	resolved, err := schema.Resolve(s, func(r schema.Reference) (schema.Schema, error) {
		target, known := fetched[r]
		if wanted = r; !known {
			return target, errNotFetched
		}
		return target, nil
	})
	if !errors.Is(err, errNotFetched) {
		done(resolved, err)
		return
	}
	c.Version(wanted.Subject, wanted.Version, func(v schema.Version, err error) {
		if err != nil {
			done(schema.Resolved{}, fmt.Errorf("the reference %.100q: %w", wanted.Name, err))
			return
		}
		fetched[wanted] = v.Schema
		c.resolve(s, fetched, done)
	})
}
