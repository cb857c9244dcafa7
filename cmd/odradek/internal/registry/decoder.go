package registry

import (
	"context"
	"fmt"

	"odradek/node/transcode"
)

// maxKnown bounds the schemas that a decoder remembers. Stray bytes can name any id.
const maxKnown = 1000

// A Decoder prints data by the schema that it names.
type Decoder struct {
	client *Client
	known  map[transcode.ID]opened
}

type opened struct {
	codec *transcode.Codec
	err   error
}

// Decoder returns one that has fetched nothing yet.
func (c *Client) Decoder() *Decoder {
	c.configure()
	return &Decoder{c, map[transcode.ID]opened{}}
}

// Decode returns a line of JSON.
func (d *Decoder) Decode(ctx context.Context, data []byte) ([]byte, error) {
	id, err := transcode.IDOf(data)
	if err != nil {
		return nil, err
	}
	schema, known := d.known[id]
	if !known {
		var v version
		if v, schema.err = d.client.byID(ctx, id); schema.err == nil {
			schema.codec, schema.err = d.client.open(ctx, v)
		}
		if len(d.known) == maxKnown {
			clear(d.known)
		}
		d.known[id] = schema
	}
	if schema.err != nil {
		return nil, fmt.Errorf("its schema %d: %w", id, schema.err)
	}
	text, err := schema.codec.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("it does not fit its schema %d: %w", id, err)
	}
	return text, nil
}
