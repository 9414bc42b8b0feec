// Package pebble is the embedded store: one folder, owned by one process, with nothing to install.
//
// Writes are refused with [store.ErrFull] a little before the disk is full, and resume when there is
// room. If the disk fails a write to the log, every later call fails until the store is opened again.
package pebble

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/playerkeep/playerkeep/store"
)

var (
	// ErrInUse says that the folder is already open, in this process or another.
	ErrInUse = errors.New("the store is already open: stop the Playerkeep that is using it, or choose another folder")
	// ErrNotAStore says that the folder holds other files. It was left untouched.
	ErrNotAStore = errors.New("the folder holds other files and no Playerkeep store: choose a new or empty folder")
	// ErrClosed says that the store has been closed.
	ErrClosed = errors.New("the store is closed")
)

// Store is a [store.Store] in a folder.
type Store struct {
	db     *pebble.DB
	lock   *pebble.Lock
	disk   *disk
	dir    string
	logger *slog.Logger

	flights  flights
	index    index
	pressure pressure
	sweeper  sweeper

	// calls is read-locked by each running call, because Pebble panics when used during or after Close.
	calls      sync.RWMutex
	lifetime   context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	close      func() error
}

var _ store.Store = (*Store)(nil)

// Open opens the store in dir, and creates it if dir is missing or empty.
func Open(dir string, options ...Option) (*Store, error) {
	chosen := settings{indexBytes: defaultIndexBytes, logger: slog.Default(), fs: vfs.Default}
	for _, option := range options {
		option(&chosen)
	}
	s, err := open(dir, chosen)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", dir, classify(err))
	}
	return s, nil
}

func open(dir string, chosen settings) (*Store, error) {
	folder, err := claimFolder(chosen.fs, dir)
	if err != nil {
		return nil, err
	}
	s := &Store{lock: folder.lock, dir: folder.path, logger: chosen.logger}
	s.disk = &disk{FS: chosen.fs, logger: chosen.logger}
	s.sweeper.due = make(chan span, 1)

	s.index.generationBytes = int(chosen.indexBytes / 2)
	options := s.pebbleOptions()
	options.ErrorIfNotExists = !folder.isNew
	s.db, err = pebble.Open(s.dir, options)
	if err != nil && !folder.isNew && !isSystemRefusal(err) {
		// Pebble does not count a missing or shortened file as corruption.
		err = fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	if failure := s.disk.failure(); failure != nil {
		err = failure
	}
	if err == nil {
		err = folder.markReady()
	}
	if err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, errors.Join(classify(err), s.lock.Close())
	}

	s.disk.opened.Store(true)
	s.lifetime, s.stop = context.WithCancel(context.Background())
	s.close = sync.OnceValue(s.shutDown)
	s.measurePressure()
	s.background.Go(s.watchPressure)
	s.background.Go(s.sweep)
	return s, nil
}

// Traits implements [store.Store]. Syncs take turns, so a second writer would only make each wait for more of them.
func (s *Store) Traits() store.Traits { return store.Traits{Writers: 1} }

// Close waits for running calls and releases the folder. It reports a disk failure, if there was one.
func (s *Store) Close() error { return s.close() }

func (s *Store) shutDown() error {
	s.stop()
	s.calls.Lock() // for good: later calls find it taken
	s.background.Wait()
	// Damage at the end of Pebble's log passes for a torn write, so leave nothing in it.
	_, flushErr := s.db.AsyncFlush()
	return errors.Join(flushErr, classify(s.db.Close()), s.lock.Close(), s.disk.failure())
}

// call runs use while the database is certain to stay open.
func (s *Store) call(ctx context.Context, use func() error) error {
	if !s.calls.TryRLock() {
		return ErrClosed
	}
	defer s.calls.RUnlock()
	if err := s.usable(ctx); err != nil {
		return err
	}
	return classify(use())
}

func (s *Store) usable(ctx context.Context) error {
	if s.lifetime.Err() != nil {
		return ErrClosed
	}
	if err := s.disk.failure(); err != nil {
		return err
	}
	return ctx.Err()
}

// isSystemRefusal reports whether the operating system failed a call on a file that is there.
func isSystemRefusal(err error) bool {
	errno, found := errors.AsType[syscall.Errno](err)
	return found && !errors.Is(errno, fs.ErrNotExist)
}

// classify adds the store's sentinel to an error from Pebble or the file system.
func classify(err error) error {
	switch {
	case err == nil, errors.Is(err, store.ErrFull), errors.Is(err, store.ErrDamaged):
		return err
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w: %w", store.ErrFull, err)
	case pebble.IsCorruptionError(err):
		return fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	return err
}
