package scheduler

import (
	"math"
	"sync"
	"time"
)

const (
	leastImportJobs = 8
	// importGrowth is the jobs a second by which the window grows even if slow sites bring no documents.
	importGrowth = 32
	// easyBacklog is as long as a new subscription should wait for the indexer.
	easyBacklog = 200 * time.Millisecond
	// importYield shrinks the window for each feed that an import brings. It takes thousands a second to close it.
	importYield = 0.9995
)

// window is how many of an import's jobs may be open. It grows while the
// indexer keeps up and shrinks when it does not, so that an import goes as
// fast as it can without putting a queue in front of new subscriptions.
type window struct {
	mu    sync.Mutex
	extra float64
	grown time.Time
}

// observe takes the indexer's backlog at the time of one document.
func (w *window) observe(backlog time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if backlog > easyBacklog {
		w.extra *= 0.99
	}
}

// arrived makes room for an import that is still coming in, since someone waits for that.
func (w *window) arrived(feeds int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.extra *= math.Pow(importYield, float64(feeds))
}

// size leaves at least half of the fleet's capacity to other work.
func (w *window) size(capacity int, now time.Time) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.extra, w.grown = min(w.extra+importGrowth*min(now.Sub(w.grown).Seconds(), 1), float64(capacity/2)), now
	return min(leastImportJobs+int(w.extra), max(capacity/2, 1))
}
