package compute_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/yaml"
	"gooseneck/internal/testkit/steptest"
)

func TestJavaScript(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`javascript: {script: 'const x = typeof s + upper(s)', fields: [x]}`:                                                               `a-1|7|objectA-1 ; É b|-2|objectÉ B ; NULL|NULL|objectnull`,
		`javascript: {script: 'var x; if (n > 0) x = s', fields: [x]}`:                                                                     `a-1|7|a-1 ; É b|-2|a-1 ; NULL|NULL|a-1`,
		`javascript: {script: 'n = n / 2; trans_Status = n < 0 ? 1 : 0', fields: [{name: n, type: Number, replace: true}]}`:                `a-1|3.5 ; NULL|0`,
		`javascript: {start: 'var sum = 0', script: 'sum += n; trans_Status = 1', end: 'var r = createRowCopy(2); r[1] = sum; putRow(r)'}`: `NULL|5`,
		`javascript: {script: 'for each (var v in {a: 1, b: 2}) if (n == 7) putRow([v, v]); trans_Status = 1'}`:                            `1|1 ; 2|2`,
		`javascript: {script: 'n.setValue(n.getInteger() + 1); var x = s.getString() == s.getString()', compatible: true, fields: [x]}`:    `a-1|8|true ; É b|-1|true ; NULL|1|true`,
		"javascript: {script: \"var a;\\nvar x = s.length\", fields: [x]}": "" +
			`!script, line 2: TypeError`,
		`javascript: {script: 'var y = 1', fields: [x]}`:                                             `!has no variable x`,
		`javascript: {script: 'trans_Status = ERROR_TRANSFORMATION'}`:                                `!ERROR_TRANSFORMATION`,
		`javascript: {script: 'function f() { f() } f()'}`:                                           `!call each other`,
		`javascript: {script: 'var x = {toString() { return "" + x }}', fields: [x]}`:                `!call each other`,
		`javascript: {script: 'new java.io.Reader(s)'}`:                                              `!uses java.io.Reader`,
		`javascript: {script: 'row[0] = 1; _step_.putError(rowMeta, row, 1, 2, 3, 4)'}`:              `!only the incoming row`,
		`javascript: {script: 'try { _step_.putError(rowMeta, row, 1, "bad", 3, 4) } catch (e) {}'}`: `!bad`,
	})
}

func TestARequestsValuesStopOnlyWhatCouldRunThem(t *testing.T) {
	run := func(script string) *steptest.Outcome {
		scope := vars.NewScope()
		if _, err := scope.SetUntrusted(map[string]string{"WHO": "two words"}, func(string) bool { return false }); err != nil {
			t.Fatal(err)
		}
		return steptest.Run(t, "steps:\n  - generate_rows: {count: 1}\n  - javascript:\n      script: "+script, engine.Options{Vars: scope})
	}
	run(`println("a"); setVariable("B", "b", "r")`).WantSuccess(t)
	run(`fireToDB("none", "select 1")`).WantError(t, "the request's values")
}

func TestTheRowsAfterOneThatThrowsGoOn(t *testing.T) {
	for _, script := range []string{`function f() { f() } var x = n == 7 ? f() : s`, `var x = n == 7 ? s.split("-")[2].length + "" : s`} {
		o := steptest.Run(t, steptest.Grid+`javascript: {script: '`+script+`', fields: [x]}
    on_error: {step: dummy}
  - dummy:`, engine.Options{})
		o.WantRows(t, "step", "É b|-2|É b", "NULL|NULL|NULL")
		o.WantRows(t, "dummy", "a-1|7")
	}
}

func TestJavaScriptNeverRoundsAnInteger(t *testing.T) {
	const steps = `
steps:
  - data_grid: {fields: [{name: id, type: Integer}], rows: [[9007199254740993]]}
  - javascript: `
	steptest.Run(t, steps+"{script: 'putRow(createRowCopy(1)); trans_Status = 1'}",
		engine.Options{}).WantRows(t, "javascript", "9007199254740993")
	steptest.Run(t, steps+"{script: 'var x = id', fields: [x]}", engine.Options{}).WantError(t, "would round 9007199254740993")
	for _, script := range []string{"id.mod(10)", "id.minus(1000)", "id.round()", "id.abs()"} {
		steptest.Run(t, steps+"{compatible: true, script: '"+script+"'}", engine.Options{}).WantError(t, "would round 9007199254740993")
	}
}

func TestJavaScriptWritesNothingInAPreview(t *testing.T) {
	path := filepath.ToSlash(filepath.Join(t.TempDir(), "out.txt"))
	for _, preview := range []string{"step", ""} {
		o := steptest.Run(t, steptest.Grid+`javascript: {script: 'appendToFile("`+path+`", "x")'}`, engine.Options{Preview: preview})
		if content, _ := os.ReadFile(path); o.Err != nil || string(content) != map[string]string{"": "xxx"}[preview] {
			t.Errorf("preview %q: wrote %q, %v", preview, content, o.Err)
		}
	}
}

func TestAScriptThatLoopsForEverCanBeStopped(t *testing.T) {
	for _, settings := range []string{
		`{script: 'for (;;) try { for (;;); } catch (e) {}'}`, `{script: 'var x = {toString() { for (;;); }}', fields: [x]}`,
		`{script: 'throw {toString() { for (;;); }}'}`, `{script: 'for (;;);'}`, `{script: '1', end: 'for (;;) putRow(row)'}`,
		`{script: 'for (;;) try { LoadScriptFromTab("a") } catch (e) {}', libraries: {a: 'for (;;);'}}`,
	} {
		pipeline, err := yaml.ParsePipeline("test.yaml", []byte(steptest.Grid+"javascript: "+settings))
		if err != nil {
			t.Fatal(err)
		}
		program, err := engine.Compile(pipeline, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if err := program.Run(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", settings, err)
		}
		cancel()
	}
}

func TestScriptsMoveWallClockTimesWithoutSummerTime(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	defer func(machines *time.Location) { time.Local = machines }(time.Local)
	time.Local = berlin
	const steps = `
steps:
  - data_grid:
      fields:
        - {name: day, type: Date, format: dd.MM.yyyy}
        - {name: wall, type: Date, holds: wall_clock}
        - {name: at, type: Date, holds: instant}
      rows: [[31.03.2024, '2024-03-30 02:30', '2024-03-30 02:30+01:00']]
  - javascript:
      fields: [{name: day, type: Date, replace: true}, {name: wall, type: Date, replace: true}, {name: x}]
      script: |
        `
	const written = "\n  - concat_fields: {fields: [day, wall, x], separator: '|', to: all}\n  - select_values: {select: [all]}"
	const x = `; var x = date2str(dateAdd(at, "hh", 48), "HH:mm")` // an instant does follow the clocks
	for script, want := range map[string]string{
		`day = dateAdd(day, "hh", 5); wall = dateAdd(wall, "hh", 48)`:                 "31.03.2024 05:00:00|2024-04-01 02:30:00",
		`day = dateAdd(day, "d", 1); wall = dateAdd(wall, "d", 1)`:                    "01.04.2024|2024-03-31 02:30:00",
		`day = dateAdd(day, "hh", 24); wall = dateAdd(dateAdd(wall, "d", 1), "d", 1)`: "01.04.2024|2024-04-01 02:30:00",
		`var k = java.util.Calendar.getInstance(); k.setTime(day); k.add(java.util.Calendar.HOUR, 5); day = k.getTime(); ` +
			`wall.setDate(31)`: "31.03.2024 05:00:00|2024-03-31 02:30:00",
	} {
		for _, way := range []string{"", "; try {} finally {}"} { // on whole columns, and a row at a time
			o := steptest.Run(t, steps+script+x+way+written, engine.Options{})
			o.WantRows(t, "select_values", want+"|03:30")
		}
	}
}
