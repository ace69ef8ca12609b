// Package module builds a separate Go module on the public API, in the way that docs/go.md gives.
package module

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnotherModuleAddsStepsAndEntries(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/plugin")); err != nil {
		t.Fatal(err)
	}
	write := func(name string, data []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := func(program string, args ...string) string {
		command := exec.Command(program, args...)
		command.Dir = dir
		// With our checksums and -mod=mod, Go does the work of "go mod tidy" from its cache, without a network.
		command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-mod=mod -trimpath", "GOPROXY=off", "GOWORK=off", "GOOSENECK_HOME="+dir)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
		return string(output)
	}
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err != nil {
		t.Fatal(err)
	}
	write("go.sum", sums)
	write("stars.yaml", []byte("steps: [countdown: 3, filter_rows: n > 0, stars: n]"))
	run("go", "mod", "init", "example.com/plugin")
	run("go", "mod", "edit", "-require", "gooseneck@v0.0.0", "-replace", "gooseneck="+root)

	if output := run("go", "test", "-vet=off", "-v", "."); strings.Count(output, "--- PASS") != 2 {
		t.Errorf("the module's two tests did not both pass:\n%s", output)
	}
	if output := run("go", "run", "./cmd/mygooseneck", "preview", "stars.yaml"); !strings.Contains(output, "3  ***") {
		t.Errorf("its command does not run its steps:\n%s", output)
	}
}
