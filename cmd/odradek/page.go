package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"odradek/sim"
)

// drawInto runs a plan and writes its page. A file that cannot be made is a wrong call, found before the run.
func drawInto(name string, plan sim.Plan, options sim.Options) (sim.Result, error) {
	if holdsSomethingElse(name) {
		return sim.Result{}, usagef("--html: %s exists, and only a file named *.html is overwritten", name)
	}
	file, err := os.Create(name)
	if err != nil {
		return sim.Result{}, usagef("--html: %w", err)
	}
	result, err := sim.Draw(plan, options, file)
	if err = errors.Join(err, file.Close()); err != nil {
		return result, fmt.Errorf("--html: %w", err)
	}
	return result, nil
}

// holdsSomethingElse keeps a slip such as "--html my.plan" from destroying that file.
func holdsSomethingElse(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && !strings.HasPrefix(strings.ToLower(filepath.Ext(name)), ".htm")
}
