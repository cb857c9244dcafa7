package control

import (
	"fmt"

	"odradek/node/config"
	"odradek/node/internal/console"
	"odradek/node/internal/monitor"
	"odradek/node/internal/peer"
	"odradek/node/internal/registrar"
	"odradek/node/internal/web"
)

func (m *Machine) bindHTTP() (err error) {
	if h := &m.settings.HTTP; h.Used() {
		address := config.JoinAddress(h.Host, h.Port)
		if m.http, err = listen(m.env.Network, address, m.keys[h.Like], "http.listener"); err != nil {
			return fmt.Errorf("the HTTP listener cannot bind %s: %w", address, err)
		}
	}
	return nil
}

// serveHTTP does not wait for the node to serve, so that it can say that it does not.
func (m *Machine) serveHTTP(toBrokers peer.Pass) {
	if m.http == nil {
		return
	}
	site, schemas := &web.Site{Routes: monitor.Routes(m.monitor), Home: console.Root}, web.Route{}
	if site.Warden, site.OwnUsers, site.Current = m.broker.Gate(); m.settings.IsBroker {
		schemas = registrar.Route(m.env)
	}
	site.Routes = append(site.Routes, schemas, console.Route(m.env, toBrokers, schemas.Handler))
	m.http.Accept(site.Serve)
	scheme := "http://"
	if m.keys[m.settings.HTTP.Like] != nil {
		scheme = "https://"
	}
	m.env.Log.Info("listening for HTTP", "url", scheme+config.JoinAddress(m.settings.HTTP.Host, m.http.Port()), "secured_like", m.settings.HTTP.Like)
}
