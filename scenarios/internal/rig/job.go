package rig

import (
	"fmt"
	"os/exec"
	"regexp"
	"syscall"
	"testing"
	"time"
)

// A Job is a command of odradek that runs beside a test, and at most until its end.
type Job struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr watchedLog
	ended          chan struct{}
}

// StartJob runs the binary. What it has printed is shown if the test fails.
func StartJob(t testing.TB, args ...string) *Job {
	t.Helper()
	j := &Job{t: t, command: Odradek(t, args...), ended: make(chan struct{})}
	j.command.Stdout, j.command.Stderr, j.command.SysProcAttr = &j.stdout, &j.stderr, ownGroup()
	Must(t, j.command.Start())
	go func() {
		_ = j.command.Wait() // Wait tells of the status
		close(j.ended)
	}()
	t.Cleanup(func() {
		_ = j.command.Process.Kill() // it may have ended
		if <-j.ended; t.Failed() {
			t.Logf("%s printed:\n%s%s", j.command, j.stderr.String(), j.stdout.String())
		}
	})
	return j
}

// Await waits until either output matches a pattern, and returns the match and its groups.
func (j *Job) Await(pattern string) (match []string) {
	j.t.Helper()
	wanted := regexp.MustCompile(pattern)
	Must(j.t, Await(func() error {
		if match = wanted.FindStringSubmatch(j.stderr.String() + j.stdout.String()); match == nil {
			return fmt.Errorf("nothing matches %#q", pattern)
		}
		return nil
	}))
	return match
}

// Interrupt is Ctrl-C.
func (j *Job) Interrupt() { signalGroup(j.command, syscall.SIGINT) }

// Kill is kill -9, and returns when the process is gone.
func (j *Job) Kill() {
	signalGroup(j.command, syscall.SIGKILL)
	<-j.ended
}

// Wait returns the standard output of a job that must end with that status.
func (j *Job) Wait(status int) string {
	j.t.Helper()
	select {
	case <-j.ended:
	case <-time.After(patience):
		j.t.Fatalf("%s still runs after %v", j.command, patience)
	}
	if state := j.command.ProcessState; state.ExitCode() != status {
		j.t.Fatalf("%s ended with %v, want exit status %d", j.command, state, status)
	}
	return j.stdout.String()
}
