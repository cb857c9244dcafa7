package streaming

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"odradek/node/client"
	"odradek/node/config"
	"odradek/realio"
)

// loadClient lays a properties file over a client's options.
func loadClient(ctx context.Context, options client.Options, path string, log *slog.Logger) (client.Options, error) {
	properties, err := readProperties(path)
	if err != nil {
		return options, err
	}
	values, unread := map[string]string{}, map[string]string{}
	for _, p := range properties {
		values[p.Key], unread[p.Key] = p.Value, p.Origin
	}
	find := func(key string) (string, bool) {
		delete(unread, key)
		value, set := values[key]
		return value, set
	}
	if servers, set := find("bootstrap.servers"); set {
		options.Bootstrap = strings.FieldsFunc(servers, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	route, err := config.LoadRoute(find)
	if err == nil {
		options, err = realio.Secure(ctx, options, route)
	}
	if err != nil {
		return options, fmt.Errorf("%s: %w", path, err)
	}
	if len(unread) > 0 { // by their places, as a line that lacks a backslash makes a key of a secret
		log.Warn("some properties have no effect", "at", strings.Join(slices.Sorted(maps.Values(unread)), " "))
	}
	return options, nil
}

func readProperties(path string) ([]config.Property, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, config.MaxPropertiesBytes+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return config.ParseProperties(path, data)
}
