package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// allowForSyncs adds one to the threads that run Go code, unless the operator has chosen. A sync or a
// compaction's write keeps its thread's place while it waits, which on a small machine idles a whole core.
func allowForSyncs() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
}

// workingBytes is the memory allowed for all that is not the cache, while the load is ordinary.
const workingBytes = 128 << 20

// followCache has the collector keep the process near the cache's size, unless the operator has tuned it.
// The limit gives way to what is really in use, such as many sockets: below that, the collector would
// run without pause and free nothing.
func followCache(ctx context.Context, cacheBytes int64) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	// Below the limit, memory is there to be used: a small heap would otherwise be collected all the time.
	debug.SetGCPercent(400)
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	var limit int64
	for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
		metrics.Read(inUse)
		needed := max(cacheBytes, int64(inUse[0].Value.Uint64()+inUse[1].Value.Uint64()))
		// Setting it stops the world, so small changes wait.
		if wanted := needed + needed/2 + workingBytes; max(wanted-limit, limit-wanted) > limit/16 {
			limit = wanted
			debug.SetMemoryLimit(limit)
		}
	}
}
