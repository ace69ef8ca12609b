package value

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// TimeKind says what the values of a Date or Timestamp field stand for. With the empty kind each value has its own
// meaning: one that was read with an offset is an instant, and any other is a time on the clocks of the field's zone.
type TimeKind string

// The kinds of time.
const (
	Days       TimeKind = "day"
	WallClocks TimeKind = "wall_clock"
	Instants   TimeKind = "instant"
	// Unrecorded is the kind of a field that was stored before fields had kinds. Its keys convert as they did then.
	Unrecorded TimeKind = "unrecorded"
)

// Choices lists the kinds that a file may state.
func (TimeKind) Choices() []string {
	return []string{string(Days), string(WallClocks), string(Instants)}
}

// IsZoneless reports whether the values are days or wall-clock times, which read the same in every zone.
func (k TimeKind) IsZoneless() bool { return k == Days || k == WallClocks }

// IsInstant reports whether a value of the field is an instant, and so is written with its offset.
func (f Format) IsInstant(v Instant) bool { return f.Holds.includesInstant(v) }

func (k TimeKind) includesInstant(v Instant) bool { return k == Instants || k == "" && v.HasOffset() }

// AsRead returns a field whose values are read from text, with the kind of time that its mask implies. A day has no zone.
// Kettle has no kinds, so its fields get none.
func (c Conventions) AsRead(f Field) Field {
	f.Strict = c.ReadsStrictly(f.Type)
	if f.Holds.IsZoneless() {
		f.TimeZone = ""
	}
	if !f.Type.IsTime() || f.Holds != "" || f.Mask == "" || c.AreKettles() {
		return f
	}
	tokens, _ := tokenise(f.Mask) // compiling the mask reports its faults
	switch {
	case hasLetter(tokens, "zZX"):
		f.Holds = Instants
	case !hasLetter(tokens, "HkKhms"):
		f.Holds, f.TimeZone = Days, ""
	case f.TimeZone == "":
		f.Holds = WallClocks
	}
	return f
}

// ReadsStrictly gives Format.Strict for a field of type t that is read from text.
func (c Conventions) ReadsStrictly(t Type) bool {
	return t != String && t != Binary && t != Integer && !c.AreKettles()
}

func hasLetter(tokens []token, letters string) bool {
	for _, t := range tokens {
		if strings.IndexByte(letters, t.letter) >= 0 {
			return true
		}
	}
	return false
}

// CommonTimes returns a's format, changed to hold the times of b too. A day or a wall-clock time takes the zone of an
// instant that it meets.
func CommonTimes(a, b Format) Format {
	switch {
	case a.Holds == b.Holds:
		return a
	case a.Holds.IsZoneless() && b.Holds.IsZoneless():
		if a.Holds == Days {
			a.Mask = b.Mask
		}
		a.Holds = WallClocks
	case a.Holds.IsZoneless():
		if a.Holds == Days {
			a.Mask = b.Mask
		}
		a.Holds, a.TimeZone = "", b.TimeZone
	case a.Holds != Instants || b.Holds.IsZoneless():
		a.Holds = ""
	}
	return a
}

// MarshalJSON stores with each day and wall-clock field the zone whose clocks its values are on, so that stored rows read
// the same on another machine.
func (fs Fields) MarshalJSON() ([]byte, error) {
	stored := slices.Clone([]Field(fs))
	zone := MachineZone()
	_, unknown := time.LoadLocation(zone)
	for i, f := range stored {
		if f.Holds.IsZoneless() && f.TimeZone == "" && unknown == nil {
			stored[i].TimeZone = zone
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads stored fields, and marks those that were stored with no kind of time.
func (fs *Fields) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	*fs = nil
	for _, item := range items {
		f := Field{Format: Format{Holds: Unrecorded}}
		if err := json.Unmarshal(item, &f); err != nil {
			return err
		}
		if f.Holds.IsZoneless() && f.TimeZone == MachineZone() {
			f.TimeZone = ""
		}
		*fs = append(*fs, f)
	}
	return nil
}
