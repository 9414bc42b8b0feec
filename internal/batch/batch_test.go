package batch

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachItemGetsItsOwnResult(t *testing.T) {
	group := New(Limits{Workers: 3, Weight: 20, Worth: 8}, func(items []int) (doubled []int) {
		for _, item := range items {
			doubled = append(doubled, 2*item)
		}
		return doubled
	})
	var callers sync.WaitGroup
	for caller := range 50 {
		callers.Go(func() {
			for item := caller * 200; item < (caller+1)*200; item++ {
				if got := group.Do(item, item%3); got != 2*item {
					t.Errorf("item %d got %d", item, got)
				}
			}
		})
	}
	callers.Wait()
}

func TestASecondBatchStartsOnceItIsWorthItOrOverdue(t *testing.T) {
	for name, test := range map[string]struct {
		items int
		wait  time.Duration
		want  []int
	}{
		"too few":  {items: 3, wait: patience - 1, want: []int{1}},
		"worth it": {items: 4, want: []int{1, 4}},
		"overdue":  {items: 3, wait: patience, want: []int{1, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				release, sizes := make(chan struct{}), make(chan int, 8)
				group := New(Limits{Workers: 2, Weight: 100, Worth: 4}, func(items []int) []int {
					sizes <- len(items)
					<-release
					return items
				})
				var answered sync.WaitGroup
				for i := range 1 + test.items {
					answered.Add(1)
					group.Add(i, 1, func(int) { answered.Done() })
					synctest.Wait()
				}
				time.Sleep(test.wait)
				synctest.Wait()
				var started []int
				for len(sizes) > 0 {
					started = append(started, <-sizes)
				}
				if !slices.Equal(started, test.want) {
					t.Errorf("batches of %v have started, want %v", started, test.want)
				}
				close(release)
				answered.Wait()
			})
		})
	}
}
