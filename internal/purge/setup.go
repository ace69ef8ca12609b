package purge

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"log/slog"
	"maps"
	"slices"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
)

// Environment is what a delete or an undo needs of its caller.
type Environment struct {
	Log    *slog.Logger
	Budget *spill.Budget
	// Vars knows which values are secret, and so must not be stored. It gives them again to a later resume or undo.
	Vars *vars.Scope
	// Progress is told how many keys or rows are done, and what is going on, such as why the work is waiting.
	Progress func(activity string, done, total int64)
}

func (s Environment) orDefaults() Environment {
	s.Log = cmp.Or(s.Log, slog.New(slog.DiscardHandler))
	s.Budget = cmp.Or(s.Budget, spill.NewBudget(spill.DefaultMemory))
	if s.Vars == nil {
		s.Vars = vars.NewScope()
	}
	if s.Progress == nil {
		s.Progress = func(string, int64, int64) {}
	}
	return s
}

// Setup is all that defines one delete. A run stores it, with no password, until the delete is finished.
type Setup struct {
	Settings    Settings          `json:"job"` // with nil MaxErrors for any number, and its SQL ready to run
	Step        string            `json:"step"`
	Table       db.TableName      `json:"table"`
	Fields      value.Fields      `json:"fields"`
	Conventions value.Conventions `json:"conventions"`
	// WantsOutcomes asks which keys were found, and not only how many.
	WantsOutcomes bool `json:"wants_outcomes,omitempty"`
	// Selected means that the keys come from SelectionQuery, and that nothing is passed on but the outcomes that are wanted.
	Selected bool `json:"selected,omitempty"`
	// ThrottleDatabase is where the throttle query runs, if not on the target's.
	ThrottleDatabase *db.Config `json:"throttle_database,omitempty"`
	// ArchiveDatabase holds the table of Settings.ArchiveTo, if that is not in the target's database.
	ArchiveDatabase *db.Config `json:"archive_database,omitempty"`
	// KeysSHA256 is the hash of the file that the keys come from, if that is known.
	KeysSHA256 string `json:"keys_sha256,omitempty"`
	// SkippedWriters names, in a dry run, the earlier steps that would have written to a database.
	SkippedWriters []string `json:"-"`
	// Pooled means that the delete is part of a transaction that its pipeline commits.
	Pooled bool   `json:"pooled,omitempty"`
	Source Source `json:"source"`
	// Accepted is the plan that the user has agreed to, if there was one. No more than that may go.
	Accepted *Accepted `json:"accepted,omitempty"`

	storage files.System // reaches the folder of Settings.ArchiveTo, with the run's credentials
}

// Source is the pipeline around a delete, as far as feeding its later steps again needs it.
type Source struct {
	Path      string            `json:"path,omitempty"`
	Checksum  string            `json:"checksum,omitempty"`
	Dir       string            `json:"dir"`
	Params    map[string]string `json:"params,omitempty"`
	Variables map[string]string `json:"variables,omitempty"`
	Withheld  []string          `json:"withheld,omitempty"` // the names of secret ones
	Args      []string          `json:"args,omitempty"`
	// Report is the delete command's, whose pipeline has no file.
	Report string `json:"report,omitempty"`
	// Unfinished names the steps that wait for this delete or for another, and Caller the file that called its own.
	Unfinished []string `json:"unfinished,omitempty"`
	Caller     string   `json:"caller,omitempty"`
}

// storedWork is the content of work.json: all that a resume needs, apart from the input.
type storedWork struct {
	Setup
	KeepsOrder bool   `json:"keeps_order,omitempty"`
	SortedBy   []int  `json:"sorted_by,omitempty"` // the places of a key's cells; without it, as they stand
	Arranged   bool   `json:"arranged,omitempty"`  // the keys are then sorted by the stored addresses
	Keys       int    `json:"keys"`
	Checksum   uint32 `json:"checksum"`
	// WhereCheck tells whether the secrets in the where have been given the same values again.
	WhereCheck uint16 `json:"where_check,omitempty"`
}

// whereCheck returns a checksum of the SQL. It has only 16 bits, so that it is of little use for guessing a secret.
func whereCheck(where string) uint16 {
	sum := sha256.Sum256([]byte(where))
	return binary.BigEndian.Uint16(sum[:]) | 1
}

// decisiveText joins the conditions and values that decide which rows change, and how.
func (s *Settings) decisiveText() string {
	text := s.Where + valuesText(s.Set)
	for _, rule := range s.Relations {
		text += "\n" + rule.Where + valuesText(rule.Set)
	}
	return text
}

func valuesText(set map[string]*string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if set[name] != nil {
			text += "\n" + *set[name]
		}
	}
	return text
}

// mapSQL returns the setup with change applied to each part of it that holds SQL or a new value.
func (s Setup) mapSQL(change func(string) string) Setup {
	s.Settings.Where = change(s.Settings.Where)
	s.Settings.ThrottleQuery = change(s.Settings.ThrottleQuery)
	s.Settings.Note = change(s.Settings.Note)
	if s.ArchiveDatabase != nil {
		s.ArchiveDatabase = new(s.ArchiveDatabase.MapSQL(change))
	}
	s.Settings.Set = mapValues(s.Settings.Set, change)
	s.Settings.Relations = slices.Clone(s.Settings.Relations)
	for i, rule := range s.Settings.Relations {
		s.Settings.Relations[i] = rule.mapValues(change)
	}
	if s.ThrottleDatabase != nil {
		s.ThrottleDatabase = new(s.ThrottleDatabase.MapSQL(change))
	}
	return s
}

// Accepted holds a plan's rows by table.
type Accepted struct {
	Tables  map[string]int64 `json:"tables"`
	Cleared map[string]int64 `json:"cleared,omitempty"`
	Updated map[string]int64 `json:"updated,omitempty"`
}
