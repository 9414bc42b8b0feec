package pool

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestBlockedWorkHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pool
		var started, finished atomic.Int64
		release := make(chan struct{})
		for range 1000 {
			p.Go(func() {
				started.Add(1)
				p.Go(func() { finished.Add(1) })
				<-release
			})
		}
		synctest.Wait()
		if started.Load() != 1000 || finished.Load() != 1000 {
			t.Errorf("%d started and %d finished, of 1000 each", started.Load(), finished.Load())
		}
		close(release)
	})
}

func TestEachFunctionRunsOnce(t *testing.T) {
	var p Pool
	var done sync.WaitGroup
	runs := make([]atomic.Int64, 40_000)
	done.Add(len(runs))
	for first := range 4 {
		go func() {
			for i := first; i < len(runs); i += 4 {
				p.Go(func() {
					runs[i].Add(1)
					done.Done()
				})
			}
		}()
	}
	done.Wait()
	for i := range runs {
		if n := runs[i].Load(); n != 1 {
			t.Fatalf("function %d ran %d times", i, n)
		}
	}
}
