// Package control holds the entries that steer a job: its start and end, its variables, tests, waits and messages.
package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gooseneck/internal/base/pause"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "start", Title: "Start", Category: "Flow", Harmless: true,
		Doc: "Waits for its schedule, if it has one, and succeeds. A job needs it only for a schedule, or to begin with several branches.",
		Example: `
- start: {at: "02:30", repeat: true}`,
		New: func() engine.Entry { return new(start) },
	})
	kettle.RegisterEntry("SPECIAL", "start", readSpecial)
}

type start struct {
	Every      time.Duration `doc:"Waits this long, such as 90s or 15m."`
	At         string        `doc:"Waits for this time of day, as HH:MM in the machine's zone."`
	Weekday    weekday       `doc:"With at, waits for this day of the week."`
	DayOfMonth int           `doc:"With at, waits for this day of the month. A shorter month's last day stands in for it."`
	Repeat     bool          `doc:"Starts the job over whenever it ends, until it is stopped or aborted."`
}

type weekday string

func (weekday) Choices() []string {
	return []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
}

func readSpecial(m *kettle.Map) {
	m.Cosmetic("dummy", "repeat", "interval", "schedulerType", "intervalSeconds",
		"intervalMinutes", "hour", "minutes", "weekDay", "dayOfMonth")
	if !m.On("start") {
		m.Header().Type = "dummy"
		return
	}
	m.Flag("repeat", "repeat")
	kind := m.GetInt("schedulerType", 0)
	if kind > 1 {
		m.Set("at", fmt.Sprintf("%02d:%02d", m.GetInt("hour", 0), m.GetInt("minutes", 0)))
	}
	switch kind {
	case 1:
		m.Set("every", time.Duration(m.GetInt("intervalMinutes", 0)*60+m.GetInt("intervalSeconds", 0))*time.Second)
	case 3:
		m.Set("weekday", weekday("").Choices()[max(m.GetInt("weekDay", 0), 0)%7])
	case 4:
		m.Set("day_of_month", m.GetInt("dayOfMonth", 1))
	}
}

// Traits implements engine.Describer.
func (s *start) Traits(*engine.Env) engine.Traits {
	return engine.Traits{RestartsJob: s.Repeat}
}

func (s *start) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	now := time.Now()
	next, err := s.next(now)
	if err != nil {
		outcome.Aborted = true
		return false, err
	}
	if next.After(now) {
		env.Log.Info("Waiting until " + next.Format(time.DateTime))
	}
	return true, pause.Sleep(ctx, next.Sub(now))
}

func (s *start) next(now time.Time) (time.Time, error) {
	if s.At == "" && s.Weekday == "" && s.DayOfMonth == 0 {
		return now.Add(s.Every), nil
	}
	clock, err := time.Parse("15:04", s.At)
	if err != nil || s.Every != 0 || s.DayOfMonth < 0 {
		return now, errors.New("a schedule is either every, or at as HH:MM with a weekday or a day_of_month if need be")
	}
	for days := 0; ; days++ {
		next := time.Date(now.Year(), now.Month(), now.Day()+days, clock.Hour(), clock.Minute(), 0, 0, now.Location())
		lastDay := time.Date(next.Year(), next.Month()+1, 0, 12, 0, 0, 0, now.Location()).Day()
		if next.After(now) && (s.DayOfMonth == 0 || next.Day() == min(s.DayOfMonth, lastDay)) &&
			(s.Weekday == "" || int(next.Weekday()) == slices.Index(s.Weekday.Choices(), string(s.Weekday))) {
			return next, nil
		}
	}
}
