package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"gooseneck/internal/command/subprocess"
)

// paceChildCollector has the collector work hard before a child process reaches its limit, so that garbage alone never kills it.
func paceChildCollector(limits subprocess.Limits) {
	ceiling := limits.Memory - limits.Memory/4
	debug.SetMemoryLimit(min(ceiling, debug.SetMemoryLimit(-1))) // a negative limit only reads the one that $GOMEMLIMIT has set
	paceCollector(limits.RowMemory, ceiling)
}

// paceCollector makes collections rare, since most batches are soon garbage. It lets garbage grow only in proportion to the
// live data, and keeps the process within 128 MiB of its budget. The collector's limit never passes the ceiling.
func paceCollector(budget, ceiling int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const headroom = 80 << 20 // the rest is for the program itself, and a late collection
	debug.SetGCPercent(400)
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	var adjust func(struct{})
	adjust = func(struct{}) {
		metrics.Read(sample)
		live := int64(sample[0].Value.Uint64())
		scanned := int64(sample[1].Value.Uint64())
		// Packed rows hold no pointers, so they add nothing to the cost of a collection, whereas new memory is slow to get.
		garbage := min(live, max(scanned, headroom))
		limit := min(max(live+garbage, headroom), budget+headroom)
		// Data that no budget covers, such as one huge document, must not make the collector run without pause.
		limit = max(limit, live+live/16)
		debug.SetMemoryLimit(min(limit, ceiling))
		runtime.AddCleanup(new(*int), adjust, struct{}{}) // which runs after the next collection
	}
	adjust(struct{}{})
}
