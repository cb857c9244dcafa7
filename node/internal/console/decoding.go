package console

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"odradek/node/internal/http1"
	"odradek/node/transcode"
)

const (
	// maxLookups bounds what one page asks of the registry.
	maxLookups = 64
	// maxDecodingBytes bounds the JSON that a datum could come to, by a schema that was made to blow it up.
	maxDecodingBytes = 64 << 20
	maxJSONBytes     = 4 * maxShownBytes
)

var errAsked = errors.New("the registry has been asked")

// A decoding gives a page's keys and values their meaning, by the schemas that the user may read.
type decoding struct {
	*job
	page    *page
	left    []*datum
	codecs  map[transcode.ID]*transcode.Codec
	answers map[string]http1.Response // by path
}

func newDecoding(j *job, p *page) *decoding {
	d := &decoding{job: j, page: p, codecs: map[transcode.ID]*transcode.Codec{}, answers: map[string]http1.Response{}}
	for _, m := range p.Messages {
		d.left = append(d.left, m.Key, m.Value)
	}
	// A Java long or int begins with zeros too, and then has no id above 0.
	d.left = slices.DeleteFunc(d.left, func(x *datum) bool {
		if x == nil || j.registry == nil {
			return true
		}
		id, err := transcode.IDOf(x.Bytes)
		return err != nil || id <= 0
	})
	return d
}

// advance goes on until it has to ask the registry, or has answered.
func (d *decoding) advance() {
	for ; len(d.left) > 0; d.left = d.left[1:] {
		x := d.left[0]
		id, _ := transcode.IDOf(x.Bytes)
		text, err := d.decode(id, x)
		if errors.Is(err, errAsked) {
			return
		}
		if x.Schema, x.JSON = int32(id), string(text); err != nil {
			x.JSON, x.Problem = "", err.Error()[:min(len(err.Error()), 300)]
		}
	}
	reply(d.job, d.page, nil)
}

func (d *decoding) decode(id transcode.ID, x *datum) ([]byte, error) {
	if d.codecs[id] == nil {
		s, err := d.find("schemas", "ids", strconv.Itoa(int(id)))
		if err == nil {
			d.codecs[id], err = transcode.New(id, s, func(r transcode.Reference) (transcode.Schema, error) {
				return d.find("subjects", r.Subject, "versions", strconv.Itoa(int(r.Version)))
			})
		}
		if err != nil {
			return nil, err
		}
	}
	tooLarge := errors.New("it is too large to decode here; odradek consume can")
	if x.Size > len(x.Bytes) || d.codecs[id].MaxDecodedBytes(x.Size) > maxDecodingBytes {
		return nil, tooLarge
	}
	text, err := d.codecs[id].Decode(x.Bytes)
	if len(text) > maxJSONBytes {
		return nil, tooLarge
	}
	return text, err
}

func (d *decoding) find(path ...string) (s transcode.Schema, _ error) {
	key := strings.Join(path, "/")
	switch response, asked := d.answers[key]; {
	case asked && response.Status == 200:
		err := json.Unmarshal(response.Body, &s)
		return s, err
	case asked:
		refusal := &http1.Error{}
		return s, errors.Join(json.Unmarshal(response.Body, refusal), refusal)
	case len(d.answers) == maxLookups || d.env.Clock.Now() >= d.call.Deadline:
		return s, errors.New("the page has too many schemas, or the registry is slow")
	}
	request := &http1.Request{Method: http1.MethodGet, Path: path, Query: url.Values{"deleted": {"true"}}}
	d.relayed[d.call.Relay(d.env.Mail, d.registry, request)] = func(response http1.Response) {
		d.answers[key] = response
		d.advance()
	}
	return s, errAsked
}
