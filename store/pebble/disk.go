package pebble

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// disk hides write errors from Pebble, which answers them by exiting, or by panicking where no caller
// can recover. The first error is kept instead, and from then on changes are dropped while appearing
// to succeed. The folder stays as a power loss would have left it, Pebble can still close, and the
// store checks [disk.failure] before it trusts any result.
type disk struct {
	vfs.FS
	logger *slog.Logger
	opened atomic.Bool
	failed atomic.Pointer[error]
}

func (d *disk) failure() error {
	if err := d.failed.Load(); err != nil {
		return *err
	}
	return nil
}

func (d *disk) hasFailed() bool { return d.failed.Load() != nil }

func (d *disk) fail(cause error) {
	err := fmt.Errorf("the store has stopped; fix the cause and restart: %w", classify(cause))
	if d.failed.CompareAndSwap(nil, &err) {
		d.logger.Error("the store has stopped; fix the cause and restart", "error", cause.Error())
	}
}

// change applies a change to the named file unless the disk has failed. Only errors in tables are
// returned, since Pebble retries those safely; while opening, it would retry them for ever.
func (d *disk) change(name string, apply func() error) error {
	if d.hasFailed() {
		return nil
	}
	err := apply()
	if err == nil || d.opened.Load() && strings.HasSuffix(name, ".sst") {
		return err
	}
	d.fail(err)
	return nil
}

func (d *disk) create(name string, create func() (vfs.File, error)) (vfs.File, error) {
	var file vfs.File
	err := d.change(name, func() error {
		created, err := create()
		if err == nil && strings.HasSuffix(name, ".log") {
			created, err = asLogFile(created)
		}
		if err == nil {
			file = created
		}
		return err
	})
	if err == nil && file == nil {
		file, err = vfs.NewMem().Create("dropped", vfs.WriteCategoryUnspecified)
	}
	if err != nil {
		return nil, err
	}
	return &diskFile{File: file, disk: d, name: name}, nil
}

func (d *disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.create(name, func() (vfs.File, error) { return d.FS.Create(name, category) })
}

func (d *disk) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.create(name, func() (vfs.File, error) { return d.FS.ReuseForWrite(old, name, category) })
}

func (d *disk) OpenDir(name string) (vfs.File, error) {
	return d.create(name, func() (vfs.File, error) { return d.FS.OpenDir(name) })
}

func (d *disk) Rename(old, name string) error {
	return d.change(name, func() error { return d.FS.Rename(old, name) })
}

// Remove keeps every file after a failure: what Pebble believes has replaced it was never written.
func (d *disk) Remove(name string) error {
	if d.hasFailed() {
		return nil
	}
	return d.FS.Remove(name)
}

func (d *disk) Unwrap() vfs.FS { return d.FS }

type diskFile struct {
	vfs.File
	disk *disk
	name string
}

func (f *diskFile) Write(data []byte) (int, error) {
	written := len(data)
	err := f.disk.change(f.name, func() error {
		_, err := f.File.Write(data)
		return err
	})
	if err != nil {
		written = 0
	}
	return written, err
}

func (f *diskFile) Sync() error     { return f.disk.change(f.name, f.File.Sync) }
func (f *diskFile) SyncData() error { return f.disk.change(f.name, f.File.SyncData) }

func (f *diskFile) SyncTo(length int64) (fullSync bool, err error) {
	err = f.disk.change(f.name, func() (err error) {
		fullSync, err = f.File.SyncTo(length)
		return err
	})
	return fullSync, err
}

// Preallocate is only a hint: if room is lacking, the write will say so.
func (f *diskFile) Preallocate(offset, length int64) error {
	if !f.disk.hasFailed() {
		_ = f.File.Preallocate(offset, length)
	}
	return nil
}

func (f *diskFile) Close() error {
	err := f.File.Close()
	return f.disk.change(f.name, func() error { return err })
}
