package dimension

import (
	"testing"
	"time"

	"gooseneck/internal/base/value"
)

func TestStoredTimesKeepTheOrderOfTheirInstants(t *testing.T) {
	const layout = time.DateTime + ".000000"
	for name, changes := range map[string][]string{
		"Europe/Berlin":       {"2024-10-27T01:00:00Z", "2024-03-31T01:00:00Z", "2090-10-29T01:00:00Z"},
		"Australia/Lord_Howe": {"2024-04-06T15:00:00Z"},
		"America/Sao_Paulo":   {"2018-02-18T02:00:00Z"},
		"UTC":                 {"2024-10-27T01:00:00Z"},
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range changes {
			change, _ := time.Parse(time.RFC3339, text)
			var lastStored, latestShown string
			for at := change.Add(-2 * time.Hour); at.Before(change.Add(2 * time.Hour)); at = at.Add(time.Second) {
				shown := at.In(zone).Format(layout)
				stored := inClockOrder(value.InstantOf(at), zone).In(zone).Format(layout)
				if isNew := shown > latestShown; isNew && stored != shown || stored < lastStored ||
					stored == lastStored && !at.Equal(change) {
					t.Fatalf("%s: %s is stored as %s, after %s", name, at, stored, lastStored)
				}
				lastStored = stored
				latestShown = max(latestShown, shown)
			}
		}
	}
}
