package document

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMembersAreFoundWhateverTheirNamesShare(t *testing.T) {
	name := rapid.StringOfN(rapid.SampledFrom([]rune{0, 1, 'a', 'é'}), 0, 10, -1)
	rapid.Check(t, func(t *rapid.T) {
		doc, want := New(""), map[string]Value{}
		for i, member := range rapid.SliceOf(name).Draw(t, "names") {
			for _, member := range []string{member, "abcde" + member} {
				want[member] = Int(int64(i))
				if err := doc.Set(Path{member}, want[member]); err != nil {
					t.Fatal(err)
				}
			}
		}
		if doc.Get(nil) != Object(want) {
			t.Fatalf("got %s, want %s", doc.Get(nil), Object(want))
		}
		reread := New(doc.Get(nil))
		for _, member := range append(slices.Sorted(maps.Keys(want)), name.Draw(t, "other")) {
			if got := reread.Get(Path{member}); got != want[member] {
				t.Fatalf("%q is %s, want %s", member, got, want[member])
			}
		}
	})
}
