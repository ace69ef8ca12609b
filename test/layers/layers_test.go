// Package layers keeps imports pointing one way.
package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers are the folders of internal, from the top. A package may import from its own folder and from the layers below.
var layers = [][]string{{"testkit"}, {"command"}, {"step", "entry"}, {"kit"}, {"load"}, {"engine"}, {"purge"}, {"db", "format"}, {"base"}}

func locate(path string) (folder string, depth int) {
	folder, _, _ = strings.Cut(strings.TrimPrefix(path, "gooseneck/internal/"), "/")
	return folder, slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) })
}

func TestImportsPointDown(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "gooseneck/internal/...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("no packages were listed: %v", err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		folder, depth := locate(paths[0])
		if depth < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			if other, otherDepth := locate(imported); strings.HasPrefix(imported, "gooseneck") && other != folder && otherDepth <= depth {
				t.Errorf("%s imports %s, which is not below it", paths[0], imported)
			}
		}
	}
}
