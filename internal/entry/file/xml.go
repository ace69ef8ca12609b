package file

import (
	"context"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/xmldoc"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "check_xml", Title: "Check XML files", Category: "Conditions", Harmless: true,
		Doc: "Succeeds if files are well-formed XML, and logs the line at which each other one is not. " +
			"One that uses an entity of its own counts as malformed, since no step would read it.",
		Example: `
- check_xml: {files: {path: inbox, mask: '.*\.xml'}, add_to_result: malformed}`,
		New: func() engine.Entry { return new(checkXML) },
	})
	kettle.RegisterEntry("XML_WELL_FORMED", "check_xml", func(m *kettle.Map) {
		readLines(m, "files", "source_filefolder", func(f *kettle.Map) {
			f.Text("path", "source_filefolder")
			f.Text("mask", "wildcard")
		})
		m.Flag("subfolders", "include_subfolders")
		readTolerance(m, "nr_errors_less_than")
		m.Enum("add_to_result", "resultfilenames", map[string]string{
			"all_filenames": "all", "only_well_formed_filenames": "well_formed", "only_bad_formed_filenames": "malformed",
		})
	})
}

type checkXML struct {
	sources
	AddToResult judged `default:"none" doc:"Which of the files that it has read to add to the result files."`
	tolerance
}

type judged string

func (judged) Choices() []string { return []string{"none", "well_formed", "malformed", "all"} }

func (j judged) includes(wellFormed bool) bool {
	return j == "all" || j == "well_formed" && wellFormed || j == "malformed" && !wellFormed
}

func (c *checkXML) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	paths, err := c.list(env, outcome)
	if err != nil {
		c.note(env, err)
	}
	for i := 0; i < len(paths) && c.goesOn(ctx); i++ {
		err := readXML(ctx, paths[i])
		c.note(env, err)
		if c.AddToResult.includes(err == nil) {
			env.AddResultFile(paths[i], engine.GeneralFile, "")
		}
	}
	return c.verdict(ctx, env, outcome)
}

func readXML(ctx context.Context, path string) error {
	in, err := files.Open(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := xmldoc.Check(transform.NewReader(in, unicode.BOMOverride(transform.Nop))); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
