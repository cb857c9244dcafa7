package workload

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"odradek/node/env"
	"odradek/sim/internal/plan"
)

// A caller makes one HTTP request at a time, and never repeats one. It shares no code with the nodes.
type caller struct {
	env     *env.Env
	secured bool
	timeout time.Duration

	conn     env.Conn
	address  string
	in       []byte
	deadline env.Time
	done     func(status int, body string) // nil while nothing is asked
}

// noAnswer is the status of a request whose connection has failed, or whose time is up.
const noAnswer = 0

func (c *caller) call(address, request, body string, done func(status int, body string)) {
	if address != c.address {
		c.hangUp()
		c.conn, c.address = c.env.Network.Dial(address), address
	}
	head := fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n", request, address, len(body))
	if c.secured {
		head = fmt.Appendf(head, "Authorization: Basic %s\r\n", base64.StdEncoding.EncodeToString([]byte(plan.Root.User+":"+plan.Root.Password)))
	}
	c.conn.Send(env.Span{Bytes: append(head, "\r\n"+body...)})
	c.deadline, c.done = c.env.Clock.Now().Add(c.timeout), done
}

func (c *caller) hangUp() {
	if c.conn != nil {
		c.conn.Close()
	}
	c.conn, c.address, c.in = nil, "", nil
}

func (c *caller) finish(status int, body string) {
	if done := c.done; done != nil {
		c.done = nil
		done(status, body)
	}
}

func (c *caller) Step(event *env.Event) {
	var err error
	if event.Kind == env.Readable && event.Conn == c.conn {
		var buffer [4096]byte
		for n := 1; n > 0; c.in = append(c.in, buffer[:n]...) {
			n, err = c.conn.Read(buffer[:])
		}
	}
	head, body, whole := strings.Cut(string(c.in), "\r\n\r\n")
	_, length, _ := strings.Cut(head, "Content-Length: ")
	switch length, _, _ = strings.Cut(length, "\r"); {
	case whole && length == strconv.Itoa(len(body)):
		status, _ := strconv.Atoi(strings.Fields(head)[1])
		if c.in = nil; err != nil || strings.Contains(head, "Connection: close") {
			c.hangUp()
		}
		c.finish(status, body)
	case err != nil || c.done != nil && c.env.Clock.Now() >= c.deadline:
		c.hangUp()
		c.finish(noAnswer, "")
	}
}

func (c *caller) Deadline() env.Time {
	if c.done == nil {
		return env.Never
	}
	return c.deadline
}
