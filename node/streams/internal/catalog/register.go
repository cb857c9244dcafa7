package catalog

import (
	"slices"

	"odradek/node/internal/schema"
	"odradek/node/internal/schemaclient"
)

// A Definition is a schema as a program has it. It is known by its address, and does not change.
type Definition struct {
	Format  schema.Format
	Text    string
	Imports []Import
}

// An Import is registered first, with its name for a subject, as Confluent's serializers do.
type Import struct {
	Name string
	*Definition
}

// A claim is a definition under a subject.
type claim struct {
	subject string
	*Definition
}

func (c *Catalog) claim(what claim) {
	c.claims[what] = nil
	c.register(what, nil, func(v schema.Version) {
		c.claims[what] = &v.ID
		c.learn("getting the imports of "+what.subject, v.ID, v.Schema)
	})
}

// register goes on with the first import that has no reference yet.
func (c *Catalog) register(what claim, references []schema.Reference, then func(schema.Version)) {
	if len(references) < len(what.Imports) {
		next := what.Imports[len(references)]
		c.register(claim{next.Name, next.Definition}, nil, func(v schema.Version) {
			c.register(what, append(slices.Clip(references), schema.Reference{Name: next.Name, Subject: next.Name, Version: v.Number}), then)
		})
		return
	}
	s := schema.Schema{Format: what.Format, Text: what.Text, References: references}
	// It looks first, so that a schema which somebody has registered takes no right to write.
	await(c, "registering the schema of "+what.subject, func(done func(schema.Version, error)) {
		c.client.LookUp(what.subject, s, func(v schema.Version, err error) {
			if !schemaclient.NotFound(err) {
				done(v, err)
				return
			}
			c.client.Register(what.subject, s, func(_ schema.ID, err error) {
				if err != nil {
					done(schema.Version{}, err)
				} else {
					c.client.LookUp(what.subject, s, done)
				}
			})
		})
	}, then)
}
