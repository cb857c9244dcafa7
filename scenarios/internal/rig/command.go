package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// patience bounds every wait for a process. It ends a hang, and judges no speed.
const patience = 3 * time.Minute

// Output runs a command to its end and returns its standard output. An error
// carries its standard error, unless the caller has sent that elsewhere.
func Output(command *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	command.Stdout = &stdout
	if command.Stderr == nil {
		command.Stderr = &stderr
	}
	command.SysProcAttr = ownGroup()
	err := command.Start()
	if err == nil {
		watchdog := time.AfterFunc(patience, func() { signalGroup(command, syscall.SIGKILL) })
		if err = command.Wait(); !watchdog.Stop() {
			err = fmt.Errorf("still running after %v", patience)
		}
	}
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", command, err, stderr.String())
	}
	return stdout.String(), err
}

// RunUntil runs a command that has no end of its own, and kills it when ctx ends.
func RunUntil(ctx context.Context, command *exec.Cmd, stdout io.Writer) error {
	var stderr strings.Builder
	if command.Stderr == nil {
		command.Stderr = &stderr
	}
	command.Stdout, command.SysProcAttr = stdout, ownGroup()
	if err := command.Start(); err != nil {
		return err
	}
	spare := context.AfterFunc(ctx, func() { signalGroup(command, syscall.SIGKILL) })
	if err := command.Wait(); spare() {
		return errors.Join(fmt.Errorf("%s has ended by itself:\n%s", command, stderr.String()), err)
	}
	return nil
}

// AwaitComplaint runs a command that might try again for long, until a line that it prints has a text.
func AwaitComplaint(command *exec.Cmd, text string) error {
	var output watchedLog
	said, ended := output.await(text), make(chan error, 1)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command.Stderr = &output
	go func() {
		ended <- RunUntil(ctx, command, &output)
		cancel()
	}()
	select {
	case <-said:
		cancel()
	case <-ctx.Done():
	}
	if err := <-ended; !strings.Contains(output.String(), text) {
		return errors.Join(fmt.Errorf("%s has not said %q:\n%s", command, text, output.String()), err)
	}
	return nil
}

// signalGroup reaches a process that runs under a wrapper too.
func signalGroup(command *exec.Cmd, signal syscall.Signal) {
	_ = syscall.Kill(-command.Process.Pid, signal) // it fails only if they have all ended
}
