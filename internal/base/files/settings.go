package files

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"gooseneck/internal/base/value"
)

// Size is a number of bytes, which a setting may give with a unit, as in 64MiB.
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64/2 {
		return fmt.Errorf("%s is not a size, such as 64MiB", value.Quote(string(text)))
	}
	*s = Size(n)
	return nil
}

func (s Size) String() string { return humanize.IBytes(uint64(s)) }

// Stamp is the settings that add a date to the names of files.
type Stamp struct {
	DateInName string `setting:"advanced" doc:"Adds the time to the name, written with this date mask, such as _yyyyMMdd."`
	DateLast   bool   `setting:"advanced" doc:"Adds that date after the name's extension, rather than before it."`
}

// Apply returns path with the time in its base name.
func (s Stamp) Apply(path string, at time.Time) (string, error) {
	if s.DateInName == "" {
		return path, nil
	}
	dates, err := value.Conventions{}.Instants(value.Date, value.Format{Mask: s.DateInName})
	if err != nil {
		return "", fmt.Errorf("date_in_name: %w", err)
	}
	extension := filepath.Ext(path)
	if s.DateLast {
		extension = ""
	}
	return string(dates.Append([]byte(strings.TrimSuffix(path, extension)), value.InstantOf(at))) + extension, nil
}

// Unique returns path, or if that is taken, path with a time added that makes it unique. The mask must show milliseconds.
func (s Stamp) Unique(ctx context.Context, system System, path string) (string, error) {
	for free, at := path, time.Now(); ; at = at.Add(time.Millisecond) {
		info, err := system.StatIfExists(ctx, free)
		if info == nil {
			return free, err
		}
		free, err = s.Apply(path, at)
		if err != nil {
			return "", err
		}
	}
}

// Afterwards is the settings that say what becomes of a file once it has been packed, unpacked or sent.
type Afterwards struct {
	After        afterAction `default:"keep" doc:"What to do with each source file after it has been handled successfully."`
	MoveTo       string      `role:"file" doc:"The folder for after: move. A file of the same name there is replaced."`
	CreateMoveTo bool        `default:"true" setting:"advanced" doc:"Creates that folder if it is missing."`
}

type afterAction string

func (afterAction) Choices() []string { return []string{"keep", "delete", "move"} }

// Removes reports whether the files leave their place.
func (a *Afterwards) Removes() bool { return a.After != "keep" }

// Prepare checks or creates the folder to move to. Call it before any work is done.
func (a *Afterwards) Prepare(ctx context.Context, system System) error {
	if a.After != "move" {
		return nil
	}
	folder, err := system.Folder(ctx, a.MoveTo, a.CreateMoveTo)
	if err != nil {
		return fmt.Errorf("move_to: %w", err)
	}
	a.MoveTo = folder
	return nil
}

// Dispose keeps, deletes or moves a file.
func (a *Afterwards) Dispose(ctx context.Context, system System, path string) error {
	switch a.After {
	case "delete":
		return system.Remove(ctx, path)
	case "move":
		return system.Move(ctx, path, Join(a.MoveTo, filepath.Base(path)))
	}
	return nil
}
