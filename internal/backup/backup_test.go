package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/internal/stores"
	"github.com/playerkeep/playerkeep/store"
	"github.com/playerkeep/playerkeep/store/cassandra/cassandratest"
	"github.com/playerkeep/playerkeep/store/postgres/postgrestest"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func opener(t *testing.T, location string) func() (store.Store, error) {
	return func() (store.Store, error) { return stores.Open(t.Context(), location, quiet) }
}

func open(t *testing.T, location string) store.Store {
	s, err := opener(t, location)()
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// sample has logs that are whole, partly trimmed and wholly trimmed, and records on every lasting shelf.
func sample(t *testing.T, logs, commitBytes int) store.Store {
	s, random := open(t, t.TempDir()), rand.NewChaCha8([32]byte{1})
	data := func(size int) []byte {
		made := make([]byte, size)
		_, _ = random.Read(made)
		return made
	}
	for i := range logs {
		a := store.Append{Log: fmt.Sprint("g/1/p/", []string{"a", "a\x00", "\xff", "é"}[i%4], i), Snapshot: data(9)}
		for seq := range uint64(3) {
			a.Commits = append(a.Commits, store.Commit{Seq: seq + 1, Data: data(commitBytes)})
			a.Keys = append(a.Keys, store.Key{Hash: store.Hash(data(16)), Value: data(5)})
		}
		for _, shelf := range []store.Shelf{store.Tail, store.Mail, store.Due, store.Preferences, store.Presence} {
			a.Records = append(a.Records, store.Record{Shelf: shelf, Owner: a.Log, ID: store.QueueID(time.Now(), 1), Data: data(i % 3)})
		}
		must(t, s.Append(t.Context(), []store.Append{a})[0])
		if trimmed := uint64(i % 4); trimmed > 0 {
			must(t, s.Trim(t.Context(), a.Log, store.Snapshot{Seq: trimmed, Data: data(7)}))
		}
	}
	return s
}

func take(t *testing.T, s store.Store) []byte {
	var file bytes.Buffer
	must(t, WriteStopped(t.Context(), &file, s))
	return file.Bytes()
}

// contents describes a store by its ordinary reads, apart from the keys, which only an export lists.
func contents(t *testing.T, s store.Store) (lines []string) {
	ctx := t.Context()
	logs, err := s.Names(ctx, "", "", 1000)
	must(t, err)
	for _, log := range logs {
		head, headErr := s.Head(ctx, log)
		base, baseErr := s.Base(ctx, log)
		snapshot, after, loadErr := s.Load(ctx, log)
		history, historyErr := s.History(ctx, log, 1, head)
		must(t, errors.Join(headErr, baseErr, loadErr, historyErr))
		lines = append(lines, fmt.Sprintf("%q %d %x", log, head, sha256.Sum256(fmt.Appendf(nil, "%x %x %x %x", base, snapshot, after, history))))
	}
	must(t, s.Export(ctx, func(part store.Part) error {
		for _, key := range part.Keys {
			lines = append(lines, fmt.Sprintf("%q %x", part.Log, key))
		}
		for _, record := range part.Records {
			lines = append(lines, fmt.Sprintf("%x", record))
		}
		return nil
	}))
	slices.Sort(lines)
	return lines
}

func TestMovingBetweenStoresKeepsEverything(t *testing.T) {
	folder := func(t testing.TB) string { return filepath.Join(t.TempDir(), "new") }
	for name, route := range map[string][]func(testing.TB) string{
		"embedded":  {folder},
		"databases": {postgrestest.URL, cassandratest.URL, folder},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from := sample(t, 9, 400_000)
			want := contents(t, from)
			for hop, newLocation := range route {
				location, file := newLocation(t), bytes.NewReader(take(t, from))
				for range 2 { // The first look has created nothing.
					if _, err := stores.OpenExisting(t.Context(), location, quiet); !errors.Is(err, stores.ErrNoStore) {
						t.Fatalf("hop %d: opening a missing store gave %v", hop, err)
					}
				}
				summary, err := Restore(t.Context(), file, io.Discard, opener(t, location))
				must(t, err)
				if want := (Counts{Logs: 9, Commits: 15, Keys: 27, Records: 45}); summary.Counts != want || summary.Bytes != file.Size() {
					t.Errorf("hop %d: %+v, want %+v", hop, summary, want)
				}
				if _, err := Restore(t.Context(), file, io.Discard, opener(t, location)); !errors.Is(err, ErrNotEmpty) {
					t.Errorf("hop %d: a second restore gave %v", hop, err)
				}
				next, err := stores.OpenExisting(t.Context(), location, quiet)
				must(t, err)
				defer next.Close()
				if got := contents(t, next); !slices.Equal(got, want) {
					t.Fatalf("hop %d:\n got %q\nwant %q", hop, got, want)
				}
				from = next
			}
		})
	}
}

func wantRefusal(t *testing.T, what string, file []byte, reason string) {
	t.Helper()
	_, err := Restore(t.Context(), bytes.NewReader(file), io.Discard, func() (store.Store, error) {
		t.Fatalf("%s: the store was opened", what)
		return nil, nil
	})
	if !strings.Contains(fmt.Sprint(err), reason) {
		t.Fatalf("%s: got %v, want %q", what, err, reason)
	}
}

func TestEveryCutAndFlipIsRefusedBeforeTheStoreIsOpened(t *testing.T) {
	file := take(t, sample(t, 2, 10))
	for at := range file {
		wantRefusal(t, fmt.Sprint("cut at ", at), file[:at], "nothing was written")
		flipped := slices.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		wantRefusal(t, fmt.Sprint("flipped at ", at), flipped, "nothing was written")
	}
	wantRefusal(t, "twice over", slices.Concat(file, file), "follows its end")
	wantRefusal(t, "a config", []byte("game: pond\nassets: {coins: {}}\n"), "not a Playerkeep backup")
	file[len(magic)+1]++
	wantRefusal(t, "a later format", file, "newer Playerkeep")
}

func TestAGoodDigestDoesNotExcuseBadContents(t *testing.T) {
	log := func(name string, head uint64, seqs ...uint64) store.Part {
		part := store.Part{Log: name, Head: head}
		for _, seq := range seqs {
			part.Commits = append(part.Commits, store.Commit{Seq: seq, Data: []byte("x")})
		}
		return part
	}
	for reason, parts := range map[string][]store.Part{
		"lacks commit 2":   {log("a", 3, 1, 3)},
		"its head is 2":    {log("a", 2, 1), log("b", 1, 1)},
		"out of order":     {log("a", 1, 1), log("b", 1, 1), log("a", 1, 1)},
		"misnamed":         {log(strings.Repeat("a", store.MaxNameBytes+1), 1, 1)},
		"does not fit":     {{Log: "a", Head: 1, Snapshot: store.Snapshot{Seq: 2}}},
		"no log":           {log("", 1, 1)},
		"no valid address": {{Records: []store.Record{{Shelf: store.Tail, Owner: "a", ID: "short"}}}},
		"counts":           {log("a", 1, 1)},
	} {
		var file bytes.Buffer
		w, err := newWriter(&file)
		for _, part := range parts {
			must(t, errors.Join(err, w.add(part)))
		}
		must(t, w.finish(Counts{}))
		wantRefusal(t, reason, file.Bytes(), reason)
	}
}

func TestASmallFileCannotClaimMuchMemory(t *testing.T) {
	packed := func(times int, data []byte) []byte {
		var frame bytes.Buffer
		encoder, err := zstd.NewWriter(&frame)
		must(t, err)
		for range times {
			_, _ = encoder.Write(data)
		}
		must(t, encoder.Close())
		return append(binary.BigEndian.AppendUint32(nil, uint32(frame.Len())), frame.Bytes()...)
	}
	for what, block := range map[string][]byte{
		"a block of 4 GiB":     {0xff, 0xff, 0xff, 0xff},
		"1 GiB of zeros":       packed(1024, make([]byte, 1<<20)),
		"millions of parts":    packed(32, make([]byte, 1<<20)),
		"billions of commits":  packed(1, binary.AppendUvarint(make([]byte, 6), 1<<33)),
		"a name of a terabyte": packed(1, binary.AppendUvarint(nil, 1<<40)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wantRefusal(t, what, slices.Concat([]byte(magic), []byte{0, version}, make([]byte, 8), block), "damaged")
		// This counts garbage too, of which a growing slice leaves four times its size.
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 8*maxBlockBytes {
			t.Errorf("%s: %d bytes were allocated", what, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestAnInterruptedRestoreIsNotTakenForAWholeOne(t *testing.T) {
	file, folder := bytes.NewReader(take(t, sample(t, 8, 400_000))), t.TempDir()
	_, err := Restore(t.Context(), file, io.Discard, func() (store.Store, error) {
		faulty := faultystore.New(open(t, folder))
		faulty.OnCall(func(method string) faultystore.Fault {
			if method == "Import" && faulty.Calls(method) > 2 {
				return faultystore.Fail
			}
			return faultystore.None
		})
		return keepOpen{faulty, func(s store.Store) {
			for what, err := range map[string]error{"using it": engine.CheckRestored(t.Context(), s), "backing it up": WriteStopped(t.Context(), io.Discard, s)} {
				if !errors.Is(err, engine.ErrHalfRestored) {
					t.Errorf("%s gave %v", what, err)
				}
			}
		}}, nil
	})
	if !errors.Is(err, faultystore.ErrInjected) || !errors.Is(err, engine.ErrHalfRestored) {
		t.Errorf("the restore gave %v", err)
	}
}

// keepOpen lets a test look at a store in place of closing it.
type keepOpen struct {
	store.Store
	look func(store.Store)
}

func (k keepOpen) Close() error {
	k.look(k.Store)
	return nil
}

func TestAStoreWithOnlyAnInboxEntryIsNotEmpty(t *testing.T) {
	into := open(t, t.TempDir())
	must(t, into.Put(t.Context(), []store.Record{{Shelf: store.Tail, Owner: "p", ID: store.QueueID(time.Now(), 1)}}))
	want := contents(t, into)
	_, err := Restore(t.Context(), bytes.NewReader(take(t, sample(t, 1, 1))), io.Discard, func() (store.Store, error) {
		return keepOpen{into, func(store.Store) {}}, nil
	})
	if !errors.Is(err, ErrNotEmpty) || !slices.Equal(contents(t, into), want) {
		t.Errorf("the restore gave %v, and left %q", err, contents(t, into))
	}
}

func TestListingsOfNodesStayBehind(t *testing.T) {
	s := sample(t, 1, 1)
	for _, owner := range []string{"g/1/nodes", "g/1/probe", "g/1/h/nodes"} {
		must(t, s.Put(t.Context(), []store.Record{{Shelf: store.Presence, Owner: owner, ID: "x"}}))
	}
	if summary, err := Check(t.Context(), bytes.NewReader(take(t, s))); err != nil || summary.Records != 5+1 {
		t.Errorf("%+v, %v", summary, err)
	}
}

func TestSaveReplacesOnlyABackupAndOnlyWithAWholeOne(t *testing.T) {
	file, folder := take(t, sample(t, 2, 10)), t.TempDir()
	path := filepath.Join(folder, "game.backup")
	save := func(ctx context.Context, data []byte) error {
		_, err := Save(ctx, path, func(out io.Writer) error {
			_, err := out.Write(data)
			return err
		})
		return err
	}
	must(t, errors.Join(save(t.Context(), file), save(t.Context(), file)))
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
	err := save(t.Context(), file[:len(file)-1])
	kept, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(folder); !errors.Is(err, ErrDamaged) || !bytes.Equal(kept, file) || len(files) != 1 {
		t.Errorf("a cut backup gave %v, and left %v", err, files)
	}
	must(t, os.WriteFile(path, []byte("game: pond"), 0o600))
	err = save(t.Context(), file)
	if kept, _ = os.ReadFile(path); !errors.Is(err, ErrNotABackup) || string(kept) != "game: pond" {
		t.Errorf("saving over a config gave %v", err)
	}
}
