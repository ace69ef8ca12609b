package value

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines with no zone database
)

var (
	locations sync.Map // name → *time.Location
	zones     sync.Map // *time.Location → *zone
)

// Zone returns the zone in which the format reads and writes times.
func (f Format) Zone() (*time.Location, error) {
	if f.TimeZone == "" {
		return time.Local, nil
	}
	if known, ok := locations.Load(f.TimeZone); ok {
		return known.(*time.Location), nil
	}
	location, err := time.LoadLocation(f.TimeZone)
	if err != nil {
		offset, rest, ok := scanOffset(strings.TrimPrefix(strings.TrimPrefix(f.TimeZone, "GMT"), "UTC"))
		if !ok || rest != "" {
			return nil, fmt.Errorf("%q is not a time zone; use a name such as Europe/Berlin or UTC", f.TimeZone)
		}
		location = time.FixedZone("", offset)
	}
	locations.Store(f.TimeZone, location)
	return location, nil
}

// MachineZone names the machine's zone, or is "" if the system does not tell.
func MachineZone() string {
	if zone := os.Getenv("TZ"); zone != "" {
		return strings.TrimPrefix(zone, ":")
	}
	link, _ := os.Readlink("/etc/localtime")
	_, zone, _ := strings.Cut(link, "zoneinfo/")
	return zone
}

// zone finds offsets from UTC in constant time, by a table that covers the years 1900 to 2100.
type zone struct {
	location *time.Location
	fixed    bool // it has only ever had one offset
	periods  []period
	first    [tableSpan>>slotBits + 1]uint16 // for each slot of time, the period in force at its start
}

type period struct {
	end    int64
	offset int
}

const (
	tableStart = -2_208_988_800
	tableSpan  = 200 * 366 * secondsPerDay
	slotBits   = 22 // about seven weeks
)

func zoneOf(location *time.Location) *zone {
	if known, ok := zones.Load(location); ok {
		return known.(*zone)
	}
	start, end := time.Unix(0, 0).In(location).ZoneBounds()
	z := &zone{location: location, fixed: start.IsZero() && end.IsZero()}
	for at, slot := int64(tableStart), 0; slot < len(z.first); {
		t := time.Unix(at, 0).In(location)
		_, offset := t.Zone()
		switch _, end := t.ZoneBounds(); {
		case end.IsZero():
			at = tableStart + 2*tableSpan
		case end.After(t):
			at = end.Unix()
		default: // on the last day of a leap year, ZoneBounds may name a time that has passed
			at += secondsPerDay
		}
		for ; slot < len(z.first) && tableStart+int64(slot)<<slotBits < at; slot++ {
			z.first[slot] = uint16(len(z.periods))
		}
		z.periods = append(z.periods, period{at, offset})
	}
	zones.Store(location, z)
	return z
}

func (z *zone) offsetAt(sec int64) int {
	if z.fixed {
		return z.periods[0].offset
	}
	return z.periodAt(sec).offset
}

// offsetOf returns what to add to a value's seconds to get those of its wall time.
func (z *zone) offsetOf(v Instant) int { return z.offsetAt(v.Sec) - v.Skipped() }

// skipped returns the value for a wall time that the clocks jump over; see Instant.Skipped.
func (z *zone) skipped(wall int64, nanos int32) Instant {
	afterJump, _ := z.resolve(wall)
	jump, _ := time.Unix(afterJump, 0).In(z.location).ZoneBounds()
	early := jump.Unix() + int64(z.offsetAt(afterJump)) - wall
	return Instant{jump.Unix(), nanos, uint32(early) << 1}
}

// periodAt returns the offset in force, and a time until which it stays so.
func (z *zone) periodAt(sec int64) period {
	if slot := uint64(sec-tableStart) >> slotBits; slot < uint64(len(z.first)-1) {
		i := z.first[slot]
		for z.periods[i].end <= sec {
			i++
		}
		return z.periods[i]
	}
	_, offset := time.Unix(sec, 0).In(z.location).Zone()
	return period{sec, offset}
}

// resolve returns the instant at which clocks show wall. As in Java, a time that they show twice is the later one,
// and one that they skip is read by the offset from before the change.
func (z *zone) resolve(wall int64) (sec int64, exists bool) {
	if z.fixed {
		return wall - int64(z.periods[0].offset), true
	}
	before := z.periodAt(wall - secondsPerDay)
	sec = wall - int64(before.offset)
	if before.end > wall+secondsPerDay {
		return sec, true
	}
	after := z.periodAt(wall + secondsPerDay).offset
	if later := wall - int64(after); z.periodAt(later).offset == after {
		return later, true
	}
	return sec, z.periodAt(sec).offset == before.offset
}

// scanOffset reads Z, or a sign followed by h, hh, hhmm, h:mm, hh:mm or hh:mm:ss.
func scanOffset(text string) (offset int, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, "Z"); ok || text == "" || text[0] != '+' && text[0] != '-' {
		return 0, rest, ok
	}
	n, minutes := leadingDigits(text[1:]), "0"
	hours, rest := text[1:1+n], text[1+n:]
	if n == 4 {
		hours, minutes = hours[:2], hours[2:]
	} else if strings.HasPrefix(rest, ":") && leadingDigits(rest[1:]) == 2 {
		minutes, rest = rest[1:3], rest[3:]
	}
	if n == 0 || len(hours) > 2 || atoi(hours) > 23 || atoi(minutes) > 59 {
		return 0, text, false
	}
	offset = atoi(hours)*3600 + atoi(minutes)*60
	if len(text)-len(rest) == len("+00:53") && strings.HasPrefix(rest, ":") && leadingDigits(rest[1:]) == 2 { // a local mean time
		offset, rest = offset+atoi(rest[1:3]), rest[3:]
	}
	if text[0] == '-' {
		offset = -offset
	}
	return offset, rest, true
}

// appendOffset writes +hh for style 1, +hhmm for 2 and +hh:mm for 3.
func appendOffset(dst []byte, offset, style int) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendPadded(append(dst, sign), offset/3600, 2)
	if style == 3 {
		dst = append(dst, ':')
	}
	if style > 1 {
		dst = appendPadded(dst, offset/60%60, 2)
	}
	return dst
}

// zoneNames are the names that masks read and write. Of two with one abbreviation, the first is the usual meaning.
var zoneNames = []struct {
	short, long string
	minutes     int
}{
	{"UTC", "Coordinated Universal Time", 0}, {"GMT", "Greenwich Mean Time", 0}, {"BST", "British Summer Time", 60},
	{"WET", "Western European Time", 0}, {"WEST", "Western European Summer Time", 60},
	{"CET", "Central European Time", 60}, {"CEST", "Central European Summer Time", 120},
	{"EET", "Eastern European Time", 120}, {"EEST", "Eastern European Summer Time", 180}, {"MSK", "Moscow Standard Time", 180},
	{"NST", "Newfoundland Standard Time", -210}, {"NDT", "Newfoundland Daylight Time", -150},
	{"AST", "Atlantic Standard Time", -240}, {"ADT", "Atlantic Daylight Time", -180},
	{"EST", "Eastern Standard Time", -300}, {"EDT", "Eastern Daylight Time", -240},
	{"CST", "Central Standard Time", -360}, {"CDT", "Central Daylight Time", -300},
	{"MST", "Mountain Standard Time", -420}, {"MDT", "Mountain Daylight Time", -360},
	{"PST", "Pacific Standard Time", -480}, {"PDT", "Pacific Daylight Time", -420},
	{"AKST", "Alaska Standard Time", -540}, {"AKDT", "Alaska Daylight Time", -480}, {"HST", "Hawaii Standard Time", -600},
	{"BRT", "Brasilia Time", -180}, {"BRST", "Brasilia Summer Time", -120},
	{"WAT", "Western African Time", 60}, {"CAT", "Central African Time", 120}, {"EAT", "Eastern African Time", 180},
	{"SAST", "South Africa Standard Time", 120}, {"PKT", "Pakistan Time", 300},
	{"IST", "India Standard Time", 330}, {"IST", "Israel Standard Time", 120}, {"IDT", "Israel Daylight Time", 180},
	{"IST", "Irish Summer Time", 60}, {"WIB", "West Indonesia Time", 420}, {"CST", "China Standard Time", 480},
	{"HKT", "Hong Kong Time", 480}, {"SGT", "Singapore Time", 480}, {"JST", "Japan Standard Time", 540},
	{"KST", "Korea Standard Time", 540}, {"AWST", "Australian Western Standard Time", 480},
	{"ACST", "Australian Central Standard Time", 570}, {"ACDT", "Australian Central Daylight Time", 630},
	{"AEST", "Australian Eastern Standard Time", 600}, {"AEDT", "Australian Eastern Daylight Time", 660},
	{"NZST", "New Zealand Standard Time", 720}, {"NZDT", "New Zealand Daylight Time", 780},
}

// appendName writes the zone's name at an instant, or GMT and its offset if it has none in zoneNames.
func (z *zone) appendName(dst []byte, at Instant, long bool) []byte {
	short, offset := at.In(z.location).Zone()
	for _, name := range zoneNames {
		switch {
		case name.short != short || name.minutes*60 != offset:
		case long:
			return append(dst, name.long...)
		default:
			return append(dst, short...)
		}
	}
	return appendOffset(append(dst, "GMT"...), offset, 3)
}

// scanName reads a zone's name or offset. An abbreviation with several meanings has the one that is in use in z.
func (z *zone) scanName(text string) (offset int, rest string, ok bool) {
	if offset, rest, ok = scanOffset(strings.TrimPrefix(strings.TrimPrefix(text, "GMT"), "UTC")); ok {
		return offset, rest, true
	}
	rest = text
	for _, name := range zoneNames {
		for _, spelling := range [...]string{name.long, name.short} {
			after, found := cutPrefixFold(text, spelling)
			if found && (len(after) < len(rest) || len(after) == len(rest) && z.uses(name.short, name.minutes*60)) {
				offset, rest, ok = name.minutes*60, after, true
			}
		}
	}
	return offset, rest, ok
}

func (z *zone) uses(short string, offset int) bool {
	for _, month := range [...]time.Month{time.January, time.July} {
		if name, own := time.Date(2020, month, 1, 0, 0, 0, 0, z.location).Zone(); name == short && own == offset {
			return true
		}
	}
	return false
}

func cutPrefixFold(text, prefix string) (rest string, found bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}
