package memory_test

import (
	"testing"

	"github.com/playerkeep/playerkeep/sim/internal/memory"
	"github.com/playerkeep/playerkeep/store"
	"github.com/playerkeep/playerkeep/store/storetest"
)

func TestConformance(t *testing.T) {
	for name, shared := range map[string]bool{"shared": true, "unshared": false} {
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(*testing.T) storetest.Opener {
				database := &memory.Database{Shared: shared}
				return func(*testing.T) store.Store { return database.Open() }
			})
		})
	}
}
