package catalog

import (
	"fmt"

	"odradek/node/internal/schema"
	"odradek/node/streams/serde"
)

// A Use is what a serde does at a site.
type Use uint8

// The uses.
const (
	Reads  Use = iota // a topic, and registers nothing
	Writes            // a topic
	Stores            // and reads back what earlier releases have stored
)

// A Site is one place where a serde works.
type Site struct {
	catalog *Catalog
	subject string
	Use     Use
}

// At returns the site of a subject.
func (c *Catalog) At(subject string, use Use) Site { return Site{c, subject, use} }

// Bind gives a serde its site, if it wants one. The result belongs to the site's machine.
func Bind[T any](s serde.Serde[T], site Site) serde.Serde[T] {
	if unbound, ok := s.(interface{ Bind(Site) serde.Serde[T] }); ok {
		return unbound.Bind(site)
	}
	return s
}

// Prepare asks for all that a serde of this definition will need here.
func (s Site) Prepare(d *Definition) {
	c := s.catalog
	if c.client == nil {
		c.fail(fmt.Errorf("the serde of %s needs Config.Registry: %w", s.subject, c.unusable))
		return
	}
	if s.Use == Stores {
		c.list(s.subject)
	}
	if _, claimed := c.claims[claim{s.subject, d}]; s.Use != Reads && !claimed {
		c.claim(claim{s.subject, d})
	}
	c.settle()
}

// ID is what a definition that was prepared here is registered as.
func (s Site) ID(d *Definition) (schema.ID, error) {
	if id := s.catalog.claims[claim{s.subject, d}]; id != nil {
		return *id, nil
	}
	return 0, s.pending()
}

func (s Site) pending() error {
	if err := s.catalog.err; err != nil && s.catalog.immediate {
		return err
	}
	return ErrPending
}

// Writer returns the schema of an id. An error is told once, and then the registry is asked again.
func (s Site) Writer(id schema.ID) (*schema.Parsed, error) {
	c := s.catalog
	if c.writers[id] == nil && c.client != nil {
		c.fetch(id)
		c.settle()
	}
	switch w := c.writers[id]; {
	case w == nil || *w == writer{}:
		return nil, fmt.Errorf("%w %d", s.pending(), id)
	case w.err != nil:
		delete(c.writers, id)
		return nil, w.err
	default:
		return w.parsed, nil
	}
}
