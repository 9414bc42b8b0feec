package engine

import "testing"

// LimitCrews lasts until a test ends, which must not be parallel.
func LimitCrews(t *testing.T, limit int64) {
	usual := maxCrew
	maxCrew = limit
	t.Cleanup(func() { maxCrew = usual })
}
