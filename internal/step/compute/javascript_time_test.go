package compute_test

import (
	"fmt"
	"testing"
	"time"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func useZone(t *testing.T, name string) {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	machines := time.Local
	t.Cleanup(func() { time.Local = machines })
	time.Local = zone
}

// wantFromScript runs a script that sets x, on whole columns if it can and a row at a time, and checks how x is exported.
// The script sees the instant z, an instant named local that was read with no offset, and a day.
func wantFromScript(t *testing.T, z, script, xType, want string) {
	t.Helper()
	const steps = `
steps:
  - data_grid:
      fields: [{name: z, type: Timestamp}, {name: local, type: Timestamp, holds: instant}, {name: day, type: Date, holds: day}]
      rows: [['%s', '2024-07-01 12:00', '2024-03-01']]
  - javascript: {script: %q, fields: [{name: x, type: %s}]}
  - concat_fields: {fields: [x], to: all}
  - select_values: {select: [all]}`
	for _, way := range []string{"", "; try {} finally {}"} {
		o := steptest.Run(t, fmt.Sprintf(steps, z, script+way, xType), engine.Options{})
		if got := o.Rows("select_values"); o.Err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("%s, %s, %s: got %q, %v, want %s", time.Local, z, script+way, got, o.Err, want)
		}
	}
}

func TestATimeKeepsItsValueThroughJavaScriptsDateAndText(t *testing.T) {
	for zone, z := range map[string]string{
		"Europe/Berlin": "2024-10-27 00:30:10.5Z", "Europe/London": "2024-07-01 10:00:00.5Z", "Asia/Kolkata": "2024-07-01 10:00:00.5Z",
		"Asia/Shanghai": "2024-07-01 10:00:00.5Z", "America/New_York": "2024-11-03 06:30:00.5Z", "UTC": "2024-07-01 10:00:00.5Z",
		"Australia/Lord_Howe": "2024-04-06 14:45:00.5Z",
	} {
		useZone(t, zone)
		wantFromScript(t, z, `var k = java.util.Calendar.getInstance(); k.setTime(z);
			var x = [new Date(z), Date.parse(z), Number(z), +z, z.valueOf(), new Date(k), +k, new Date(new Date(z)),
				new Date(JSON.parse(JSON.stringify(z))), new Date(String(z)).getTime() + 500, Date.parse('' + z) + 500,
			].map(time => time - z.getTime()).join('')`, "String", "00000000000")
		wantFromScript(t, z, `var x = [new Date(z) > new Date(2020, 0, 1), new Date(z) >= z, new Date(z) <= z].join()`,
			"String", "true,true,true")
		wantFromScript(t, z, `var x = JSON.stringify([z, day, new java.lang.String('a')]).replaceAll('"', '')`,
			"String", "["+z[:10]+"T"+z[11:19]+".500Z,2024-03-01T00:00:00.000,a]")
	}
}

func TestJavaScriptsDateIsStillTheStandardOne(t *testing.T) {
	wantFromScript(t, "2024-07-01 10:00:00Z", `class Mine extends Date {}
		var x = [new Mine(z) instanceof Mine, new Date(z) instanceof Date, new Date().constructor === Date, typeof Date(),
			Date.UTC(1970, 0, 2), +new Date('1970-01-02'), +new Date(null), +new Date(undefined), +new Date('no'), Date.now() > 0,
			Object.keys(Date).length, Object.keys(new Date(z)).length, z instanceof Date, new Date() instanceof Mine].join()`,
		"String", "true,true,true,string,86400000,86400000,0,NaN,NaN,true,0,0,false,false")
}

func TestAnInstantThatAScriptMakesKeepsItsOffset(t *testing.T) {
	useZone(t, "Europe/Berlin")
	const calendar = "var k = java.util.Calendar.getInstance(); "
	for z, offset := range map[string]string{"2024-10-27 00:30:10Z": "+02:00", "2024-10-27 01:30:10Z": "+01:00"} {
		for script, want := range map[string]string{
			"x = new java.util.Date(z.getTime())":                    "02:30:10",
			"x = new Date(z)":                                        "02:30:10",
			"x = new Date(z.getTime() + 1000)":                       "02:30:11",
			"x = new Date(JSON.parse(JSON.stringify(z)))":            "02:30:10",
			"x = new Date(z); x.setSeconds(0)":                       "02:30:00",
			"x = truncDate(z, 0)":                                    "02:30:10",
			"x = truncDate(z, 1)":                                    "02:30:00",
			"x = truncDate(z, 2)":                                    "02:00:00",
			"x = dateAdd(z, 'mi', 1)":                                "02:31:10",
			"x = z.clone(); x.setMinutes(5)":                         "02:05:10",
			"x = new java.util.Date(); x.setTime(+z)":                "02:30:10",
			calendar + "k.setTime(z); k.set(13, 0); x = k.getTime()": "02:30:00",
			calendar + "k.setTimeInMillis(+z); x = k.getTime()":      "02:30:10",
		} {
			wantFromScript(t, z, script, "Timestamp", "2024-10-27 "+want+offset)
		}
	}
	for script, want := range map[string]string{
		"x = local":                   "2024-07-01 12:00:00+02:00",
		"x = new Date(1729989010000)": "2024-10-27 02:30:10+02:00",
		"x = dateAdd(str2date('2024-10-27', 'yyyy-MM-dd'), 'hh', 2)": "2024-10-27 02:00:00+02:00",
		"+z; x = new java.util.Date(day.getTime() + 3600000)":        "2024-03-01 01:00:00",
		"+z; x = new Date(2024, 0, 1, 5)":                            "2024-01-01 05:00:00",
		"+z; x = new Date('2024-01-01T05:00')":                       "2024-01-01 05:00:00",
	} {
		wantFromScript(t, "2024-07-01 10:00:00Z", script, "Timestamp", want)
	}
}
