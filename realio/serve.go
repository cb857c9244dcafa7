package realio

import (
	"context"
	"log/slog"

	"odradek/node"
	"odradek/node/config"
)

// Serve runs a node until it fails, or until ctx ends and it has shut down.
func Serve(ctx context.Context, cfg *config.Server, log *slog.Logger) error {
	return Run(ctx, node.New(cfg), Options{
		Log:                log,
		NetworkThreads:     cfg.NetworkThreads,
		SendBufferBytes:    cfg.SendBufferBytes,
		ReceiveBufferBytes: cfg.ReceiveBufferBytes,
	})
}
