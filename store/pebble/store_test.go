package pebble

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/playerkeep/playerkeep/store"
	"github.com/playerkeep/playerkeep/store/storetest"
)

var quiet = WithLogger(slog.New(slog.DiscardHandler))

func mustOpen(t testing.TB, dir string, options ...Option) *Store {
	t.Helper()
	s, err := Open(dir, append(options, quiet)...)
	wantError(t, err, nil)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func wantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func hashOf(seq uint64) (hash store.Hash) {
	binary.BigEndian.PutUint64(hash[:], seq*0x9e3779b97f4a7c15)
	return hash
}

func commitAfter(log string, after uint64) store.Append {
	data := fmt.Append(nil, log, after+1)
	return store.Append{
		Log: log, After: after,
		Commits: []store.Commit{{Seq: after + 1, Data: data}},
		Keys:    []store.Key{{Hash: hashOf(after + 1), Value: data}},
	}
}

func appendOne(t testing.TB, s *Store, log string, after uint64) error {
	return s.Append(t.Context(), []store.Append{commitAfter(log, after)})[0]
}

func wantHead(t *testing.T, s *Store, log string, want uint64) {
	t.Helper()
	if head, err := s.Head(t.Context(), log); head != want || err != nil {
		t.Fatalf("the head of %s is %d, %v; want %d", log, head, err, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func listing(t *testing.T, dir string) (files []string) {
	entries, err := os.ReadDir(dir)
	wantError(t, err, nil)
	for _, entry := range entries {
		info, err := entry.Info()
		wantError(t, err, nil)
		files = append(files, fmt.Sprint(info.Name(), info.Size(), info.ModTime()))
	}
	return files
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		dir := t.TempDir()
		return func(t *testing.T) store.Store { return mustOpen(t, dir) }
	})
}

func TestSecondOpenIsRefused(t *testing.T) {
	const variable = "PLAYERKEEP_TEST_OPEN_FOLDER"
	if dir := os.Getenv(variable); dir != "" {
		_, err := Open(dir, quiet)
		wantError(t, err, ErrInUse)
		return
	}
	dir := t.TempDir()
	first := mustOpen(t, dir)
	t.Chdir(dir)
	for _, spelling := range []string{dir, "."} {
		_, err := Open(spelling, quiet)
		wantError(t, err, ErrInUse)
	}

	executable, err := os.Executable()
	wantError(t, err, nil)
	second := exec.Command(executable, "-test.v", "-test.run=^TestSecondOpenIsRefused$")
	second.Env = append(os.Environ(), variable+"="+dir)
	if output, err := second.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("second process: %v\n%s", err, output)
	}
	wantError(t, appendOne(t, first, "log", 0), nil)
	wantError(t, first.Close(), nil)
	wantHead(t, mustOpen(t, dir), "log", 1)
}

func TestFolderIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("folders have no mode")
	}
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "a", "b")} {
		mustOpen(t, dir)
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Fatal(info.Mode(), err)
		}
	}
}

func TestRefusedFoldersAreUntouched(t *testing.T) {
	unrelated, newer := t.TempDir(), t.TempDir()
	wantError(t, os.WriteFile(filepath.Join(unrelated, "000001.log"), []byte("notes"), 0o600), nil)
	wantError(t, mustOpen(t, newer).Close(), nil)
	wantError(t, os.Rename(filepath.Join(newer, formatMarker+"1"), filepath.Join(newer, formatMarker+"2")), nil)
	for dir, want := range map[string]error{unrelated: ErrNotAStore, newer: store.ErrNewerFormat} {
		before := listing(t, dir)
		_, err := Open(dir, quiet)
		wantError(t, err, want)
		if after := listing(t, dir); !slices.Equal(before, after) {
			t.Fatalf("the folder went from %v to %v", before, after)
		}
	}
}

func TestMalformedAppendsFailAlone(t *testing.T) {
	s := mustOpen(t, "store", WithFS(vfs.NewMem()))
	gap := commitAfter("gap", 0)
	gap.Commits[0].Seq = 2
	tooLong := commitAfter(strings.Repeat("x", store.MaxNameBytes+1), 0)
	for i, err := range s.Append(t.Context(), []store.Append{commitAfter("good", 0), gap, {Log: "empty"}, commitAfter("", 0), tooLong}) {
		if (err == nil) != (i == 0) {
			t.Errorf("append %d gave %v", i, err)
		}
	}
	if s.Trim(t.Context(), "good", store.Snapshot{Seq: 2}) == nil {
		t.Error("trimmed past the head")
	}
	wantHead(t, s, "good", 1)
}

func TestBatchIsJudgedInOrder(t *testing.T) {
	s := mustOpen(t, "store", WithFS(vfs.NewMem()))
	reused := commitAfter("a", 2)
	reused.Keys[0].Hash = hashOf(1)
	got := s.Append(t.Context(), []store.Append{
		commitAfter("a", 0), commitAfter("b", 0), commitAfter("a", 1), commitAfter("a", 1), reused, commitAfter("a", 2),
	})
	if want := []error{nil, nil, nil, store.ErrConflict, store.ErrKeyExists, nil}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestIndexIsBoundedAndNeverStale(t *testing.T) {
	logs := index{generationBytes: 1 << 20}
	for n := range uint64(3 * logs.generationBytes / entryBytes) {
		logs.use("hot").head = n
		logs.use(fmt.Sprint(n)).head = 1
		if head := logs.use("hot").head; head != n {
			t.Fatalf("got %d, want %d", head, n)
		}
	}
	if logs.use("0").head != 0 {
		t.Fatal("the oldest head is still cached")
	}
}

func TestCloseDuringCalls(t *testing.T) {
	fs := vfs.NewMem()
	s := mustOpen(t, "store", WithFS(fs))
	var running sync.WaitGroup
	acknowledged := make([]uint64, 4)
	for i := range acknowledged {
		running.Go(func() {
			var err error
			for err == nil {
				if err = appendOne(t, s, fmt.Sprint(i), acknowledged[i]); err == nil {
					acknowledged[i]++
					_, _, err = s.Load(t.Context(), fmt.Sprint(i))
				}
			}
			if !errors.Is(err, ErrClosed) {
				t.Error(err)
			}
		})
	}
	eventually(t, "writes are running", func() bool { head, _ := s.Head(t.Context(), "0"); return head > 10 })
	wantError(t, s.Close(), nil)
	running.Wait()
	s = mustOpen(t, "store", WithFS(fs))
	for i, head := range acknowledged {
		wantHead(t, s, fmt.Sprint(i), head)
	}
}

func TestDeletedRecordsAreSwept(t *testing.T) {
	scans := map[string]func(*Store) error{
		"List": func(s *Store) error {
			_, err := s.List(t.Context(), store.Tail, "owner", "", 10)
			return err
		},
		"Owners": func(s *Store) error {
			return s.Owners(t.Context(), store.Tail, "", func(string) bool { return true })
		},
	}
	for name, scan := range scans {
		t.Run(name, func(t *testing.T) {
			s := mustOpen(t, "store", WithFS(vfs.NewMem()))
			var records []store.Record
			for n := range uint64(10_000) {
				records = append(records, store.Record{Shelf: store.Tail, Owner: "owner", ID: store.QueueID(time.Unix(1, 0), n)})
			}
			wantError(t, errors.Join(s.Put(t.Context(), records), s.Put(t.Context(), records), s.Delete(t.Context(), records[:len(records)-1])), nil)
			steps := func() (steps int) {
				wantError(t, s.withView(func(v *view) error {
					defer func() { steps = v.iter.Stats().ForwardStepCount[pebble.InternalIterCall] }()
					return v.scan(under([]byte(recordSpace)), func(_, _ []byte) error { return nil })
				}), nil)
				return steps
			}
			if before := steps(); before < len(records) {
				t.Fatalf("only %d steps before the sweep", before)
			}
			eventually(t, "the tombstones are gone", func() bool {
				wantError(t, scan(s), nil)
				return steps() < 10
			})
			if left, err := s.List(t.Context(), store.Tail, "owner", "", 10); len(left) != 1 {
				t.Fatalf("%d records are left, %v", len(left), err)
			}
		})
	}
}
