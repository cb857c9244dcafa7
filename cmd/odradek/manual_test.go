package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// An example is a line of a page's code block, or a span of code in its text.
type example struct {
	page, line string
	inText     bool
}

var (
	codeSpan = regexp.MustCompile("`(odradek [^`]+)`")
	// odradekCall has a call's arguments, up to a pipe, a redirection, a comment or a synopsis's brackets.
	odradekCall = regexp.MustCompile(`(?:^|\| |do |  |: )odradek (.*?)(?: \|| 2?>| #| \[|$)`)
)

func readManual() (examples []example, _ error) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		return nil, err
	}
	for _, path := range append(pages, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		page := filepath.Base(path)
		for i, part := range strings.Split(string(text), "```") {
			if i%2 == 0 {
				for _, span := range codeSpan.FindAllStringSubmatch(part, -1) {
					examples = append(examples, example{page, span[1], true})
				}
				continue
			}
			for line := range strings.Lines(part) {
				examples = append(examples, example{page, strings.TrimPrefix(strings.TrimSpace(line), "$ "), false})
			}
		}
	}
	return examples, nil
}

func TestTheCommandLineAcceptsEveryCallInTheManual(t *testing.T) {
	examples, err := readManual()
	if err != nil {
		t.Fatal(err)
	}
	word, placeholder, calls := regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`), regexp.MustCompile(`^[A-Z]+$`), 0
	for _, e := range examples {
		call := odradekCall.FindStringSubmatch(e.line)
		if call == nil || e.line == "odradek raft" { // the first line of a file
			continue
		}
		calls++
		args := word.FindAllString(call[1], -1)
		for i, arg := range args {
			args[i] = placeholder.ReplaceAllString(strings.Trim(arg, `'"`), "1")
		}
		if err := accept(args, e.inText); err != nil {
			t.Errorf("%s: %s: %v", e.page, e.line, err)
		}
	}
	if calls < 100 {
		t.Errorf("only %d calls were found", calls)
	}
}

func TestAWrongCallInTheManualWouldBeNoticed(t *testing.T) {
	for call, want := range map[string]string{
		"topic --list": "unknown command", "sim walk": "no subcommand", "topics --lst": "unknown flag", "sim run --seed x": "invalid argument",
	} {
		if err := accept(strings.Fields(call), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", call, err, want)
		}
	}
}

// accept parses a call and does not run it. A sentence may leave out a call's end.
func accept(args []string, partial bool) error {
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	if partial && len(rest) > 0 && strings.HasPrefix(rest[len(rest)-1], "--") {
		rest = append(rest, "1") // the value, if that flag takes one
	}
	if err := command.ParseFlags(rest); err != nil {
		return err
	}
	switch operands := command.Flags().Args(); {
	case !command.Runnable() && len(operands) > 0 && operands[0] != "1":
		return fmt.Errorf("there is no subcommand %q", operands[0])
	case partial:
		return nil
	default:
		return errors.Join(command.ValidateArgs(operands), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
	}
}

func untold(ts *testscript.TestScript) *[]example {
	state := stateOf(ts)
	if state.untold == nil {
		examples, err := readManual()
		ts.Check(err)
		state.untold = slices.DeleteFunc(examples, func(e example) bool { return e.inText })
	}
	return &state.untold
}

// told PAGE PATTERN [FLAG]... gives a shell those lines of a page's code blocks that match and have
// not run yet. Each call of odradek gets the flags at its end, where they win over the page's.
func runAsTold(ts *testscript.TestScript, fails bool, args []string) {
	pattern, err := regexp.Compile(args[1])
	ts.Check(err)
	left, script := untold(ts), ""
	*left = slices.DeleteFunc(*left, func(e example) bool {
		matches := e.page == args[0] && pattern.MatchString(e.line)
		if matches {
			script += e.line + "\n"
		}
		return matches
	})
	if script == "" {
		ts.Fatalf("the page has no such line")
	}
	ts.Logf("%s", script)
	err = ts.Exec("sh", "-ec", fmt.Sprintf("odradek() { command odradek \"$@\" %s; }\n%s", strings.Join(args[2:], " "), script))
	if !fails {
		ts.Check(err)
	} else if err == nil {
		ts.Fatalf("it has succeeded")
	}
}

// untold PATTERN... fails if a call in a code block has not run, unless a pattern matches its "PAGE: LINE".
func checkUntold(ts *testscript.TestScript, _ bool, patterns []string) {
	excused, err := regexp.Compile(strings.Join(patterns, "|"))
	ts.Check(err)
	for _, e := range *untold(ts) {
		if place := e.page + ": " + e.line; odradekCall.MatchString(e.line) && !excused.MatchString(place) {
			ts.Fatalf("no test runs this, so add it to the script: %s", place)
		}
	}
}
