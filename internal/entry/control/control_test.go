package control

import (
	"testing"
	"time"

	"gooseneck/internal/base/value"
)

func TestSchedules(t *testing.T) {
	now := time.Date(2024, 1, 31, 12, 0, 0, 0, time.UTC) // a Wednesday
	for want, s := range map[string]start{
		"01-31 12:00": {}, "01-31 12:15": {Every: 15 * time.Minute}, "01-31 12:01": {At: "12:01"}, "02-01 12:00": {At: "12:00"},
		"02-04 00:30": {At: "00:30", Weekday: "sunday"}, "02-29 09:00": {At: "09:00", DayOfMonth: 31},
	} {
		if next, err := s.next(now); err != nil || next.Format("01-02 15:04") != want {
			t.Errorf("%+v gave %v, %v; want %s", s, next, err, want)
		}
	}
	if _, err := (&start{Weekday: "monday"}).next(now); err == nil {
		t.Error("a weekday with no time was accepted")
	}
}

func TestEvaluate(t *testing.T) {
	for _, c := range []struct {
		text string
		evaluate
		want bool
	}{
		{"b", evaluate{Is: "in", Value: "a, b"}, true},
		{"b", evaluate{Is: "not_in", Value: "a, b"}, false},
		{"abc", evaluate{Is: "not_starts_with", Value: "b"}, true},
		{"abc", evaluate{Is: "matches_whole", Value: "b"}, false},
		{"9007199254740993", evaluate{Type: "number", Is: ">", Value: "9007199254740992"}, true},
		{"abc", evaluate{Is: "contains_match", Value: "b"}, true},
		{"", evaluate{Is: "missing"}, true},
		{"2024", evaluate{Type: "date", Format: "yyyy", Is: "in", Value: "2023,2024"}, true},
	} {
		if got, err := c.holds(t.Context(), c.text, value.Conventions{}); got != c.want || err != nil {
			t.Errorf("%s against %+v gave %t, %v", c.text, c.evaluate, got, err)
		}
	}
}
