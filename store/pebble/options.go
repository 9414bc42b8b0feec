package pebble

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	blockCacheBytes = 64 << 20
	memTableBytes   = 32 << 20
	neverStall      = 1 << 16
)

// Option changes how [Open] opens a store.
type Option func(*settings)

type settings struct {
	indexBytes int64
	logger     *slog.Logger
	fs         vfs.FS
}

// WithIndexSize bounds the memory that speeds up writes to recently written logs, 64 MiB by default.
func WithIndexSize(bytes int64) Option { return func(s *settings) { s.indexBytes = bytes } }

// WithLogger sets the logger, [slog.Default] by default.
func WithLogger(logger *slog.Logger) Option {
	return func(s *settings) { s.logger = cmp.Or(logger, s.logger) }
}

// WithFS sets the file system, the operating system's by default.
func WithFS(fs vfs.FS) Option { return func(s *settings) { s.fs = fs } }

func (s *Store) pebbleOptions() *pebble.Options {
	options := &pebble.Options{
		FS:     s.disk,
		Lock:   s.lock,
		Logger: pebbleLogger{s},
		// Named, so that upgrading Pebble never changes what is on disk.
		FormatMajorVersion: pebble.FormatValueSeparation,
		// Pebble takes its memtables out of the cache's allowance.
		CacheSize:             blockCacheBytes + 2*memTableBytes,
		MemTableSize:          memTableBytes,
		L0CompactionThreshold: 8,
		LBaseMaxBytes:         512 << 20,
		// Pebble's write stalls cannot be interrupted, so [Store.admit] takes their place.
		MemTableStopWritesThreshold: neverStall,
		L0StopWritesThreshold:       neverStall,
		EventListener: &pebble.EventListener{
			BackgroundError: s.noteBackgroundError,
			DataCorruption: func(info pebble.DataCorruptionInfo) {
				s.logger.Error("a file of the store is damaged", "file", info.Path, "error", info.Details.Error())
			},
		},
	}
	options.TargetFileSizes[0] = 8 << 20
	for i := range options.Levels {
		options.Levels[i].BlockSize = 16 << 10
		options.Levels[i].IndexBlockSize = 256 << 10
		options.Levels[i].FilterPolicy = bloom.FilterPolicy(12)
	}
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	return options
}

type pebbleLogger struct{ store *Store }

func (l pebbleLogger) Infof(format string, args ...any) {
	l.store.logger.Debug("pebble: " + fmt.Sprintf(format, args...))
}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.store.logger.Warn("pebble: " + fmt.Sprintf(format, args...))
}

// Fatalf stops the store instead of the process.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.store.disk.fail(fmt.Errorf(format, args...))
}
