package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets garbage gather, since batches die young, but only in proportion to what is alive, and never so
// that the process passes its budget by more than 128 MiB.
func paceCollector(budget int64) {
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
		// What no budget covers, such as one huge document, must not have the collector run without pause.
		debug.SetMemoryLimit(max(min(max(live+garbage, headroom), budget+headroom), live+live/16))
		runtime.AddCleanup(new(*int), adjust, struct{}{}) // which runs after the next collection
	}
	adjust(struct{}{})
}
