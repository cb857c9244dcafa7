package web

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"odradek/node/internal/http1"
)

// checkHost stops a page whose own name has been pointed at the node, and which a browser
// therefore lets read the answers. That cannot be done with an address, nor without a Host.
func checkHost(r *http1.Request, names []string) *http1.Error {
	host := r.Header.Get("Host")
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
	if _, err := netip.ParseAddr(name); err == nil || host == "" || slices.Contains(names, name) || slices.Contains(names, "*") {
		return nil
	}
	return http1.Errorf(403, "This node is not known as %.200q. If that name is right, add it to http.allowed.hosts.", name)
}

// checkOrigin stops a write that a browser makes for a page of another site. Other clients send neither header.
func checkOrigin(r *http1.Request) *http1.Error {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	_, originHost, _ := strings.Cut(origin, "://")
	switch {
	case r.Method == http1.MethodGet:
	case site == "same-origin" || site == "none":
	case site == "" && (origin == "" || originHost != "" && strings.EqualFold(originHost, r.Header.Get("Host"))):
	default:
		return http1.Errorf(403, "A page of another site may not write here.")
	}
	return nil
}
