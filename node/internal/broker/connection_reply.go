package broker

import (
	"context"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/wire"
)

// complaintInterval limits the refusals that one connection adds to the log.
const complaintInterval = time.Second

// A pendingReply finishes a request when its errands or its proposal are back.
type pendingReply interface {
	finish(c *connection)
}

// reply answers the latest request.
func (c *connection) reply(resp kmsg.Response) {
	for _, change := range c.amendments {
		change(resp)
	}
	c.amendments = nil
	c.countReply()
	if err := c.out.Reply(&c.header, resp); err != nil {
		c.fail(&c.header, err)
	}
}

// await holds the latest request's reply until nothing is away.
func (c *connection) await(pending pendingReply) {
	if c.away == 0 {
		pending.finish(c)
	} else {
		c.pending, c.waiting = pending, true
	}
}

func (c *connection) fail(h *wire.Header, err error) {
	c.logRequest("closing a connection", h, slog.Any("error", err))
	c.close()
}

// complain logs a refusal that the client is told about too.
func (c *connection) complain(h *wire.Header, details ...slog.Attr) {
	if now := c.env.Clock.Now(); now >= c.nextComplaint {
		c.nextComplaint = now.Add(complaintInterval)
		c.logRequest("refused a request", h, details...)
	}
}

func (c *connection) logRequest(what string, h *wire.Header, details ...slog.Attr) {
	c.env.Log.LogAttrs(context.Background(), slog.LevelWarn, what, append([]slog.Attr{
		slog.String("client", c.conn.Remote()),
		slog.String("api", kmsg.NameForKey(h.Key)),
		slog.Int("version", int(h.Version)),
		slog.String("client_id", clip(h.ClientID)),
		slog.Int("correlation_id", int(h.CorrelationID)),
	}, details...)...)
}
