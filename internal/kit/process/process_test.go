package process_test

import (
	"context"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/kit/process"
	"gooseneck/internal/testkit/steptest"
)

func TestRun(t *testing.T) {
	steptest.InFolder(t, "sub/file", "content")
	for _, c := range []struct {
		args           []string
		exit           process.Exit
		stdout, stderr string
	}{
		{[]string{"sh", "-c", `cat file; printf ' %s %s' "$WORD" "$0"`, "a; b"}, process.Exit{Started: true}, "content given a; b", ""},
		{[]string{"sh", "-c", "printf bad >&2; exit 3"}, process.Exit{Started: true, Status: 3}, "", "bad"},
		{[]string{"./missing"}, process.Exit{Status: -1}, "", ""},
		{nil, process.Exit{Status: -1}, "", ""},
	} {
		var stdout, stderr strings.Builder
		command := process.Command{Args: c.args, Dir: "sub", Env: []string{"WORD=given"}, Stdout: &stdout, Stderr: &stderr}
		exit, err := command.Run(t.Context(), &engine.Env{})
		if exit != c.exit || (err == nil) != (c.exit.Status == 0) || stdout.String() != c.stdout || stderr.String() != c.stderr {
			t.Errorf("%q gave %+v, %v, and wrote %q and %q", c.args, exit, err, &stdout, &stderr)
		}
	}
}

type cancelling context.CancelFunc

func (c cancelling) Write(data []byte) (int, error) {
	c()
	return len(data), nil
}

func TestTheProgramEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	command := process.Command{Args: []string{"sh", "-c", "echo started; exec sleep 600"}, Stdout: cancelling(cancel)}
	if exit, err := command.Run(ctx, &engine.Env{}); err == nil || exit != (process.Exit{Started: true, Status: -1}) {
		t.Errorf("it gave %+v, %v", exit, err)
	}
}
