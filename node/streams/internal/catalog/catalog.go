package catalog

import (
	"errors"
	"fmt"
	"log/slog"

	"odradek/node/env"
	"odradek/node/internal/registry"
	"odradek/node/internal/schema"
	"odradek/node/internal/schemaclient"
)

// ErrPending says that the registry has been asked, and has yet to answer.
var ErrPending = errors.New("the schema registry has not given the schema")

// Access is the way to a registry.
type Access struct {
	URLs           []string
	TLS            *env.TLS
	User, Password string
	Token          func() string
}

// A Catalog lives in its instance's machine, as a client does.
type Catalog struct {
	client    *schemaclient.Client
	unusable  error // why there is no client, which matters only to a topology that needs one
	immediate bool  // the registry is in memory
	log       *slog.Logger

	claims  map[claim]*schema.ID // nil until it is registered
	writers map[schema.ID]*writer
	listed  map[string]bool // the subjects of stores, since the last Refresh
	awaited int             // calls
	stirred bool
	err     error
}

// A writer is the answer about an id. Both fields are nil until it has come.
type writer struct {
	parsed *schema.Parsed
	err    error
}

func newCatalog(log *slog.Logger) *Catalog {
	return &Catalog{log: log, claims: map[claim]*schema.ID{}, writers: map[schema.ID]*writer{}, listed: map[string]bool{}}
}

// Remote returns the catalog of a machine.
func Remote(e *env.Env, a Access) *Catalog {
	c := newCatalog(e.Log)
	c.client, c.unusable = schemaclient.New(e, schemaclient.Options{URLs: a.URLs, TLS: a.TLS, User: a.User, Password: a.Password, Token: a.Token})
	return c
}

// InMemory returns one with an empty registry of its own, for which nothing is ever pending.
func InMemory() *Catalog {
	c := newCatalog(slog.New(slog.DiscardHandler))
	c.client, c.immediate = schemaclient.InMemory(registry.New()), true
	return c
}

// Ready reports whether every serde that is bound can encode, and can decode what it may have stored.
func (c *Catalog) Ready() bool { return c.awaited == 0 && c.err == nil }

// Err is the first refusal that only a person can cure.
func (c *Catalog) Err() error { return c.err }

// Refresh has the subjects of stores listed again as they are next bound, as another instance may have added to them.
func (c *Catalog) Refresh() { clear(c.listed) }

func (c *Catalog) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// await makes a call that tasks wait for.
func await[T any](c *Catalog, doing string, call func(done func(T, error)), then func(T)) {
	c.awaited++
	insist(c, doing, call, func(answer T, err error) {
		if c.awaited--; err != nil {
			c.fail(fmt.Errorf("%s: %w", doing, err))
		} else {
			then(answer)
		}
	})
}

// insist repeats a call until it is answered.
func insist[T any](c *Catalog, doing string, call func(done func(T, error)), done func(T, error)) {
	call(func(answer T, err error) {
		if c.stirred = true; errors.Is(err, schemaclient.ErrTimeout) {
			c.log.Warn("trying again", "cause", fmt.Sprintf("%s: %v", doing, err))
			insist(c, doing, call, done)
		} else {
			done(answer, err)
		}
	})
}

// list gets every schema that a subject has had.
func (c *Catalog) list(subject string) {
	if c.listed[subject] {
		return
	}
	c.listed[subject] = true
	doing := "listing the schemas of " + subject
	await(c, doing, func(done func([]schema.Version, error)) { c.client.Versions(subject, done) }, func(versions []schema.Version) {
		for _, v := range versions {
			c.learn(doing, v.ID, v.Schema)
		}
	})
}

// learn is for a schema whose text is known already.
func (c *Catalog) learn(doing string, id schema.ID, s schema.Schema) {
	if known := c.writers[id]; known == nil || known.parsed == nil {
		await(c, doing, func(done func(schema.Resolved, error)) { c.client.Resolve(s, done) }, func(r schema.Resolved) { c.writers[id] = parse(id, r) })
	}
}

func (c *Catalog) fetch(id schema.ID) {
	doing := fmt.Sprint("getting the schema ", id)
	c.writers[id] = &writer{}
	insist(c, doing, func(done func(schema.Resolved, error)) { c.client.ByID(id, done) }, func(r schema.Resolved, err error) {
		switch {
		case err == nil:
			c.writers[id] = parse(id, r)
		case schemaclient.NotFound(err):
			c.writers[id] = &writer{err: fmt.Errorf("the registry has no schema %d", id)}
		default:
			c.fail(fmt.Errorf("%s: %w", doing, err))
		}
	})
}

func parse(id schema.ID, r schema.Resolved) *writer {
	parsed, err := schema.Parse(r)
	if err != nil {
		err = fmt.Errorf("the schema %d: %w", id, err)
	}
	return &writer{parsed, err}
}

func (c *Catalog) settle() {
	if c.immediate {
		c.client.Flush()
	}
}

// Step takes any event of the machine.
func (c *Catalog) Step(event *env.Event) {
	if c.client != nil {
		c.client.Step(event)
	}
}

// Flush reports whether an answer has come since its last call.
func (c *Catalog) Flush() (stirred bool) {
	if c.client != nil {
		c.client.Flush()
	}
	stirred, c.stirred = c.stirred, false
	return stirred
}

// Deadline is when it next wants a Flush.
func (c *Catalog) Deadline() env.Time {
	if c.client == nil {
		return env.Never
	}
	return c.client.Deadline()
}

// Close drops the connection.
func (c *Catalog) Close() {
	if c.client != nil {
		c.client.Close()
	}
}
