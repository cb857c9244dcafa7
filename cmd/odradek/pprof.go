package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"time"
)

// servePprof takes only a loopback address, as profiles have no login and show the command line.
func servePprof(ctx context.Context, address string, log *slog.Logger) error {
	if at, err := netip.ParseAddrPort(address); err != nil || !at.Addr().IsLoopback() {
		return usagef("--pprof is %q, and must be a loopback address such as 127.0.0.1:6060", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("--pprof: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	log.Info("serving profiles", "at", "http://"+listener.Addr().String()+"/debug/pprof/")
	go (&http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}).Serve(listener) //nolint:errcheck // it ends with the process
	return nil
}
