package generate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// fact names something that get_system_info can tell.
type fact string

func (fact) Choices() (names []string) {
	for name := range maps.Keys(facts()) {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

// finder gives a fact's type, and its value as a column of one row.
type finder func(env *engine.Env, f value.Format) (value.Type, batch.Column, error)

var facts = sync.OnceValue(allFacts)

func allFacts() map[fact]finder {
	started := timeFromEnv(func(env *engine.Env) time.Time { return env.Started })
	all := map[fact]finder{
		"now": started, "started": started, "built": built, "hostname": hostname, "ip_address": ipAddress,
		"version":              fromEnv(value.String, func(*engine.Env) string { return kettlelog.Version() }),
		"pipeline_name":        fromEnv(value.String, func(env *engine.Env) string { return env.Pipeline.Name }),
		"pipeline_file":        fromEnv(value.String, func(env *engine.Env) string { return env.Pipeline.Path }),
		"copy":                 fromEnv(value.Integer, func(env *engine.Env) int64 { return int64(env.Copy) }),
		"process_id":           fromEnv(value.Integer, func(*engine.Env) int64 { return int64(os.Getpid()) }),
		"processors":           fromEnv(value.Integer, func(*engine.Env) int64 { return int64(runtime.GOMAXPROCS(0)) }),
		"previous_ok":          fromEnv(value.Boolean, func(env *engine.Env) bool { return env.Previous().OK }),
		"previous_aborted":     fromEnv(value.Boolean, func(env *engine.Env) bool { return env.Previous().Aborted }),
		"entry_number":         fromEnv(value.Integer, func(env *engine.Env) int64 { return env.Previous().EntryNumber }),
		"previous_errors":      fromEnv(value.Integer, func(env *engine.Env) int64 { return env.Previous().Errors }),
		"previous_exit_status": fromEnv(value.Integer, func(env *engine.Env) int64 { return int64(env.Previous().ExitStatus) }),
		"previous_rows":        fromEnv(value.Integer, func(env *engine.Env) int64 { return env.Previous().RowCount() }),
		"previous_files":       fromEnv(value.Integer, func(env *engine.Env) int64 { return int64(len(env.Previous().Files)) }),
		"heap":                 metric("/memory/classes/total:bytes"),
		"free_heap":            metric("/memory/classes/heap/free:bytes"),
		"cpu_nanoseconds":      metric("/cpu/classes/user:cpu-seconds"),
		"physical_memory":      procSize("meminfo", "MemTotal"),
		"free_physical_memory": procSize("meminfo", "MemFree"),
		"swap":                 procSize("meminfo", "SwapTotal"),
		"free_swap":            procSize("meminfo", "SwapFree"),
		"virtual_memory":       procSize("self/status", "VmSize"),
	}
	for _, kind := range []string{"read", "written", "input", "output", "updated", "deleted", "rejected"} {
		all[fact("previous_lines_"+kind)] = fromEnv(value.Integer, func(env *engine.Env) int64 { return env.Previous().Lines[kind] })
	}
	all["previous_files_retrieved"] = fromEnv(value.Integer, func(env *engine.Env) int64 { return env.Previous().Lines["retrieved"] })
	for prefix, ofJob := range map[fact]bool{"": false, "job_": true} {
		all[prefix+"run_id"] = fromEnv(value.Integer, func(env *engine.Env) int64 { return env.Record(ofJob).ID })
		all[prefix+"last_good_run"] = timeFromEnv(func(env *engine.Env) time.Time { return env.Record(ofJob).Since })
	}
	all["range_end"] = timeFromEnv(func(env *engine.Env) time.Time { return env.Record(false).Until })
	all["job_started"] = timeFromEnv(func(env *engine.Env) time.Time { return env.Record(true).Until })
	for i := range 10 {
		all[fact(fmt.Sprint("argument_", i+1))] = argument(i)
	}
	for i, day := range []fact{"yesterday", "today", "tomorrow"} {
		all[day+"_start"] = period{unit: "day", ahead: i - 1}.find
		all[day+"_end"] = period{unit: "day", ahead: i, justBefore: true}.find
		which := []fact{"last_", "this_", "next_"}[i]
		for _, unit := range []fact{"week", "month", "quarter", "year"} {
			all[which+unit+"_start"] = period{unit: unit, ahead: i - 1}.find
			all[which+unit+"_end"] = period{unit: unit, ahead: i, justBefore: true}.find
		}
		all[which+"week_open_end"] = period{unit: "week", ahead: i, days: -1, justBefore: true}.find
	}
	return all
}

func fromEnv[T any](t value.Type, get func(*engine.Env) T) finder {
	return func(env *engine.Env, _ value.Format) (value.Type, batch.Column, error) {
		return t, batch.Of(get(env)), nil
	}
}

func timeFromEnv(get func(*engine.Env) time.Time) finder {
	return fromEnv(value.Date, func(env *engine.Env) value.Instant { return value.InstantOf(get(env)).WholeMillis() })
}

func nullOf(t value.Type) (value.Type, batch.Column, error) { return t, batch.Nulls(t, 1), nil }

func dateColumn(t time.Time) batch.Column { return batch.Of(value.InstantOf(t).WholeMillis()) }

func argument(i int) finder {
	return func(env *engine.Env, _ value.Format) (value.Type, batch.Column, error) {
		if i >= len(env.Args) {
			return nullOf(value.String)
		}
		return value.String, batch.Of(env.Args[i]), nil
	}
}

// period is the start of a day, week, month, quarter or year.
type period struct {
	unit       fact
	ahead      int  // how many units after the one in which the run started
	days       int  // added to that start
	justBefore bool // it stands for the last millisecond before
}

func (p period) find(env *engine.Env, f value.Format) (value.Type, batch.Column, error) {
	zone, zoneErr := f.Zone()
	firstDay, err := f.FirstWeekday()
	if err := cmp.Or(zoneErr, err); err != nil {
		return 0, nil, err
	}
	return value.Date, dateColumn(p.at(env.Started.In(zone), firstDay)), nil
}

func (p period) at(now time.Time, firstDay time.Weekday) time.Time {
	year, month, day := now.Date()
	switch p.unit {
	case "day":
		day += p.ahead
	case "week":
		day += 7*p.ahead - int(now.Weekday()+7-firstDay)%7
	case "month":
		month, day = month+time.Month(p.ahead), 1
	case "quarter":
		month = month - (month-1)%3 + time.Month(3*p.ahead)
		day = 1
	default:
		year, month, day = year+p.ahead, 1, 1
	}
	start := time.Date(year, month, day+p.days, 0, 0, 0, 0, now.Location())
	if start.Hour() == 23 { // the clocks skipped midnight, so the day starts at that change
		_, start = start.ZoneBounds()
	}
	if p.justBefore {
		return start.Add(-time.Millisecond)
	}
	return start
}

func hostname(*engine.Env, value.Format) (value.Type, batch.Column, error) {
	name, err := os.Hostname()
	return value.String, batch.Of(name), err
}

func ipAddress(*engine.Env, value.Format) (value.Type, batch.Column, error) {
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && !network.IP.IsLoopback() {
			return value.String, batch.Of(network.IP.String()), nil
		}
	}
	return value.String, batch.Of("127.0.0.1"), err
}

// built is the time of the commit that the program was built from.
func built(*engine.Env, value.Format) (value.Type, batch.Column, error) {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if at, err := time.Parse(time.RFC3339, setting.Value); err == nil && setting.Key == "vcs.time" {
				return value.Date, dateColumn(at), nil
			}
		}
	}
	return nullOf(value.Date)
}

// metric reads one of the runtime's figures, as bytes or nanoseconds.
func metric(name string) finder {
	return fromEnv(value.Integer, func(*engine.Env) int64 {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		if sample[0].Value.Kind() == metrics.KindFloat64 {
			return int64(sample[0].Value.Float64() * 1e9)
		}
		return int64(sample[0].Value.Uint64())
	})
}

// procSize reads a size from one of Linux's files under /proc.
func procSize(file, key string) finder {
	return func(env *engine.Env, _ value.Format) (value.Type, batch.Column, error) {
		text, _ := env.Files.ReadFile(context.Background(), "/proc/"+file) // other systems have none
		_, line, _ := strings.Cut(string(text), key+":")
		var kibibytes int64
		if _, err := fmt.Sscan(line, &kibibytes); err != nil {
			return nullOf(value.Integer)
		}
		return value.Integer, batch.Of(kibibytes << 10), nil
	}
}
