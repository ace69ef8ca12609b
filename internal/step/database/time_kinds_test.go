package database_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

// wantWritten runs steps, and checks the rows that text_output writes after them under a header of v.
func wantWritten(t *testing.T, d *database, want string, steps ...string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "out.csv")
	succeed(t, run(t, d, append(steps, fmt.Sprintf("text_output: {file: %q, fields: [v]}", file))...))
	steptest.WantFile(t, file, "v\n"+want+"\n")
}

func TestTextKeepsWhatItShowsInAnyZone(t *testing.T) {
	d := dbtest.New(t, pg)
	for _, c := range []struct{ field, text, want string }{
		{"type: Date", "2024-06-01 12:00:00.123000", "2024-06-01 12:00:00.123"},
		{"type: Timestamp, holds: wall_clock", "2024-03-31T02:30:00Z", "2024-03-31 02:30:00"},
		{"type: Date, holds: day", "2024-06-01T00:00:00+09:00", "2024-06-01"},
		{"type: Boolean", "t", "true"},
		{"type: Boolean", "f", "false"},
		{"type: Number", "NaN", "NaN"},
		{"type: Number", "-Infinity", "-Infinity"},
		{"type: BigNumber", "Infinity", "Infinity"},
		{"type: BigNumber", "1.50", "1.50"},
	} {
		wantWritten(t, d, c.want, grid("{name: v, "+c.field+"}", "['"+c.text+"']"))
	}
	run(t, d, grid("{name: v, type: Date, format: 'dd/MM/yyyy HH:mm:ss'}", "['01/06/2024 12:00:00.25']")).WantRows(t, "in",
		"2024-06-01 12:00:00.25")
	const fine = "['2024-06-01 12:00:00.123456Z']"
	for _, steps := range [][]string{
		{grid("{name: v, type: Date}", fine)},
		{grid("{name: v, type: Date, format: 'yyyy-MM-dd HH:mm:ss'}", "['2024-06-01 12:00:00.123456']")},
		{grid("v", fine), "select_values: {change: [{name: v, type: Date}]}"},
		{grid("v", fine), "compute: [{name: w, is: v, type: Date}]"},
	} {
		run(t, d, steps...).WantError(t, "make the field a Timestamp")
	}
}

func TestATimeChangesItsKindInAnyZone(t *testing.T) {
	d := dbtest.New(t, pg)
	const day, wall, instant = "date '2024-06-01'", "timestamp '2024-06-01 12:00'", "timestamptz '2024-06-01 23:00Z'"
	change := func(settings string) string { return "select_values: {change: [{name: v, " + settings + "}]}" }
	script := func(text string) string {
		return fmt.Sprintf("javascript: {script: %q, fields: [{name: v, type: Date, replace: true}]}", text)
	}
	for _, c := range []struct{ value, step, want string }{
		{wall, change("time_zone: America/New_York"), "2024-06-01 12:00:00-04:00"},
		{wall, change("holds: day"), "2024-06-01"},
		{day, change("time_zone: Asia/Tokyo"), "2024-06-01"},
		{day, change("holds: instant, time_zone: Asia/Tokyo"), "2024-06-01 00:00:00+09:00"},
		{instant, change("holds: wall_clock, time_zone: Asia/Tokyo"), "2024-06-02 08:00:00"},
		{instant, change("holds: day, time_zone: Asia/Tokyo"), "2024-06-02"},
		{day, "compute: [{name: v, is: 'addHours(v, 5)', replace: true}]", "2024-06-01 05:00:00"},
		{day, "compute: [{name: v, is: 'addDays(v, 1)', replace: true}]", "2024-06-02"},
		{day, `compute: [{name: v, is: "v + duration('5h')", replace: true}]`, "2024-06-01 05:00:00"},
		{day, "set_values: [{field: v, from_field: noon}]", "2024-06-01 12:00:00"},
		{day, script("v = dateAdd(v, 'hh', 5)"), "2024-06-01 05:00:00"},
		{day, script("v = dateAdd(v, 'd', 1)"), "2024-06-02"},
	} {
		wantWritten(t, d, c.want, tableInput("in", "SELECT "+c.value+" v, "+wall+" noon"), c.step)
	}
	run(t, d, tableInput("in", "SELECT timestamp '2024-03-31 02:30' v"), change("time_zone: Europe/Berlin")).
		WantError(t, "2024-03-31 02:30:00 is a time that the clocks skipped")
}

func TestACubeKeepsTheKindOfTimeInAnyZone(t *testing.T) {
	d := dbtest.New(t, pg)
	cube := filepath.Join(t.TempDir(), "times.cube")
	for value, want := range map[string]string{
		"date '2018-11-04'":               "2018-11-04",
		"timestamp '2024-03-31 02:30'":    "2024-03-31 02:30:00",
		"timestamptz '2024-10-27 00:30Z'": "2024-10-27 02:30:00+02:00",
	} {
		succeed(t, run(t, d, tableInput("in", "SELECT "+value+" v"), fmt.Sprintf("cube_output: %q", cube)))
		file := filepath.Join(t.TempDir(), "out.csv")
		succeed(t, run(t, d, fmt.Sprintf("cube_input: %q", cube),
			fmt.Sprintf("text_output: {file: %q, fields: [{name: v, time_zone: Europe/Berlin}]}", file)))
		steptest.WantFile(t, file, "v\n"+want+"\n")
	}
}

func TestAScriptComparesASkippedTimeRightlyOrRefusesInAnyZone(t *testing.T) {
	d := dbtest.New(t, pg)
	isSkipped := time.Date(2024, time.March, 31, 2, 30, 0, 0, time.Local).Hour() != 2
	compare := func(test string) *steptest.Outcome {
		return run(t, d, tableInput("in", "SELECT timestamp '2024-03-31 02:30' v, timestamp '2024-03-31 03:00' cut"),
			fmt.Sprintf("javascript: {script: %q, fields: [{name: late, type: Boolean}]}", "var late = "+test),
			"{name: it, filter_rows: late}")
	}
	compare("v.compareTo(cut) >= 0").WantRows(t, "it")
	for _, test := range []string{"v >= cut", "v.getTime() >= cut.getTime()", "v - cut >= 0"} {
		if isSkipped {
			compare(test).WantError(t, "2024-03-31 02:30:00 is a time that the clocks skipped", "compareTo")
		} else {
			compare(test).WantRows(t, "it")
		}
	}
}

func TestBothInstantsOfARepeatedHourMatchTheirWallClockTimeInAnyZone(t *testing.T) {
	d := dbtest.New(t, pg)
	walls := tableInput("walls", "SELECT timestamp '2024-10-27 02:30' v")
	instants := func(at string) string {
		return grid("{name: v, type: Timestamp, time_zone: Europe/Berlin}", "['2024-10-27 "+at+"Z']")
	}
	for _, at := range []string{"00:30", "01:30"} {
		for _, steps := range [][]string{
			{"merge_rows: {old: walls, new: in, keys: [v]}", "{name: it, filter_rows: flag == 'identical'}"},
			{"{name: it, merge_join: {left: walls, right: in, keys: [v]}}"},
			{"{name: it, merge_join: {left: in, right: walls, keys: [v]}}"},
			{"stream_lookup: {in: walls, keys: [v], fields: [{name: v, as: w}]}", "{name: it, filter_rows: w != nil}"},
		} {
			if got := succeed(t, run(t, d, append([]string{walls, instants(at)}, steps...)...)).Rows("it"); len(got) != 1 {
				t.Errorf("%s, %s: the matches are %q", at, steps[0], got)
			}
		}
	}
	run(t, d, walls, instants("00:30"), "merge_rows: {old: in, new: walls, keys: [v]}").WantError(t, "show 2024-10-27 02:30:00 twice")
}
