package engine

import (
	"context"

	"gooseneck/internal/base/setting"
)

// Entry is one box of a job: a pointer to a struct whose exported fields are its settings, as for a Step. It is
// decoded anew each time the job reaches it, with the variables of that moment. It may also be a Describer or a Caller.
type Entry interface {
	// Execute gets the outcome of the entry before, and may replace its rows and files. Its answer picks the hops
	// to follow. An error is logged and counted, and means false.
	Execute(ctx context.Context, env *Env, outcome *Outcome) (ok bool, err error)
}

// EntrySpec describes a type of entry.
type EntrySpec struct {
	Type     string // its key in YAML
	Title    string
	Category string
	Doc      string // Markdown for the reference
	Example  string // a YAML list of entries that ends in this one
	New      func() Entry

	// KeepsErrors marks an entry that only reports or waits, so that an earlier failure still counts after it.
	KeepsErrors bool
	// Harmless marks an entry that changes nothing outside the job, so that it may run again if its worker dies.
	Harmless bool
}

// Shape describes the entry's settings.
func (s *EntrySpec) Shape() *setting.Shape { return setting.ShapeOf(s.New()) }
