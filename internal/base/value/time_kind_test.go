package value

import (
	"encoding/json"
	"testing"
	"time"
)

func TestStoredDaysKeepTheirZone(t *testing.T) {
	t.Setenv("TZ", "Europe/Berlin")
	stored := must(json.Marshal(Fields{{Type: Date, Format: Format{Holds: Days}}, {Type: Date}}))
	for machine, want := range map[string]string{"Europe/Berlin": "", "America/New_York": "Europe/Berlin"} {
		t.Setenv("TZ", machine)
		var read Fields
		if err := json.Unmarshal(stored, &read); err != nil || read[0].TimeZone != want || read[1].Format != (Format{}) {
			t.Errorf("in %s: got %+v, %v", machine, read, err)
		}
	}
}

func TestWallClockTimesKeepTheirOrderAndValue(t *testing.T) {
	// Samoa skipped a whole day, and Berlin once skipped six and a half minutes.
	for zone, day := range map[string]string{
		"Europe/Berlin": "1893-03-31", "America/New_York": "2024-03-09", "Australia/Lord_Howe": "2024-10-05", "Pacific/Apia": "2011-12-29",
	} {
		clock := must(Format{TimeZone: zone, Holds: WallClocks}.Clock())
		start := must(time.Parse(time.DateOnly, day))
		previous := MinusInfinity
		for wall := start; wall.Before(start.AddDate(0, 0, 3)); wall = wall.Add(7500 * time.Millisecond) {
			v := clock.Instant(wall)
			if !clock.Wall(v).Equal(wall) || v.Compare(previous) <= 0 || InstantOfParts(v.Sec, v.Rest()) != v {
				t.Fatalf("in %s, %s becomes %v, after %v", zone, wall, v, previous)
			}
			previous = v
		}
	}
}
