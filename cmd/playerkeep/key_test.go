package main

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
)

func TestAShortServerKeyWorksWithAWarningThatDoesNotQuoteIt(t *testing.T) {
	long := strings.Repeat("x", safeKeyBytes)
	for other, warns := range map[string]bool{long[1:]: true, long + "y": false} {
		var log strings.Builder
		command := serveCommand{ServerKey: []string{long, other}}
		keys, err := command.serverKeys(nil, slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil || !slices.Equal(keys, command.ServerKey) {
			t.Fatalf("got the keys %q and the error %v", keys, err)
		}
		if strings.Contains(log.String(), "short enough to guess") != warns || strings.Contains(log.String(), other) {
			t.Errorf("a key of %d bytes logged %q", len(other), log.String())
		}
	}
}
