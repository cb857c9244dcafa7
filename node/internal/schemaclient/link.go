package schemaclient

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"odradek/node/env"
	"odradek/node/internal/http1"
	"odradek/node/internal/registry"
)

// A link is a connection with at most one request on it.
type link struct {
	conn     env.Conn
	in       http1.Reader
	deadline env.Time // Never while nothing is asked
	used     bool     // it has had an answer
	spent    bool     // it will have no other

	head     *http1.Head
	response *http1.Response
}

func (c *Client) dial(server *url.URL) *link {
	address, secure := server.Host, server.Scheme == "https"
	if server.Port() == "" {
		address = strings.TrimSuffix(address, ":") + map[bool]string{false: ":80", true: ":443"}[secure]
	}
	if secure {
		return &link{conn: c.env.Network.(env.SecureNetwork).DialTLS(address, c.keys)}
	}
	return &link{conn: c.env.Network.Dial(address)}
}

// address makes a request one to the server whose turn it is.
func (c *Client) address(r http1.Request) http1.Request {
	server := c.server()
	r.Path = append(strings.FieldsFunc(server.Path, func(c rune) bool { return c == '/' }), r.Path...)
	r.Header = http1.Header{{Name: "Host", Value: server.Host}, {Name: "Accept", Value: registry.ContentType}, {Name: "Content-Type", Value: registry.ContentType}}
	password, _ := server.User.Password()
	var login string
	if user := cmp.Or(c.options.User, server.User.Username()); c.options.Token != nil {
		login = "Bearer " + strings.TrimSpace(c.options.Token())
	} else if user != "" {
		login = "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+cmp.Or(c.options.Password, password)))
	}
	if login != "" && http1.IsValue(login) {
		r.Header = append(r.Header, http1.Field{Name: "Authorization", Value: login})
	}
	return r
}

func (l *link) ask(r http1.Request, deadline env.Time) {
	l.conn.Send(env.Span{Bytes: r.AppendTo(nil)})
	l.deadline = deadline
}

// read takes all that has arrived, and returns the response if that is whole.
func (l *link) read() (whole *http1.Response, _ error) {
	for {
		progress, err := l.in.Fill(l.conn)
		if l.deadline == env.Never {
			l.spent = l.spent || progress || err != nil
			return whole, nil
		}
		var malformed *http1.Error
		switch whole, malformed = l.parse(); {
		case malformed != nil:
			l.used = false
			return nil, fmt.Errorf("its answer cannot be read: %s", malformed.Message)
		case whole != nil && err != nil:
			l.spent = true
			return whole, nil
		case err != nil:
			return nil, err
		case !progress:
			return whole, nil
		}
	}
}

func (l *link) parse() (_ *http1.Response, malformed *http1.Error) {
	for l.head == nil {
		if l.head, malformed = l.in.Head(); l.head == nil {
			return nil, malformed
		}
		if l.response, malformed = l.head.Response(); malformed != nil {
			return nil, malformed
		} else if l.response.Status < 200 {
			l.head = nil
		}
	}
	body, whole, malformed := l.in.Body(l.head, registry.MaxResponseBytes)
	if !whole {
		return nil, malformed
	}
	l.response.Body, l.spent = body, l.head.Last || !l.in.Idle()
	l.head, l.deadline, l.used = nil, env.Never, true
	return l.response, nil
}
