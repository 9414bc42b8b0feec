package pebble

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestZerosStayAheadOfWhatALogHolds(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 1)), t.TempDir()
	old, name := filepath.Join(dir, "1.log"), filepath.Join(dir, "2.log")
	if err := os.WriteFile(old, bytes.Repeat([]byte{0xff}, 300_000), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := (&disk{FS: vfs.Default}).ReuseForWrite(old, name, vfs.WriteCategoryUnspecified)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var want []byte
	for _, size := range append(random.Perm(1500), len(zeros), 1) {
		data := bytes.Repeat([]byte{byte(1 + size%200)}, size)
		if _, err := file.Write(data); err != nil {
			t.Fatal(err)
		}
		want = append(want, data...)
	}
	got, err := os.ReadFile(name)
	if err != nil || !bytes.Equal(got, append(want, zeros[:]...)) {
		t.Fatalf("the file has %d bytes, want the %d written and %d zeros; %v", len(got), len(want), len(zeros), err)
	}
}
