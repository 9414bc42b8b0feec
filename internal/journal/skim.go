package journal

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/store"
)

// Skim returns a commit with only its number and its patch, which is all that a replay needs. The
// checksum shows that the values are as a document wrote them, so they are not parsed again.
func Skim(stored store.Commit) (*Commit, error) {
	body, err := recordBody(stored.Data, stored.Seq)
	if err != nil {
		return nil, err
	}
	commit := &Commit{Seq: stored.Seq}
	for item := range document.Value(gjson.Get(string(body), "patch").Raw).Items() {
		var change document.Change
		for name, value := range item.Members() {
			switch name {
			case "op":
				change.Op = value.Text()
			case "value":
				change.Value = value
			case "path":
				if change.Path, err = document.ParsePath(value.Text()); err != nil {
					return nil, fmt.Errorf("record %d: %w: %w", stored.Seq, store.ErrDamaged, err)
				}
			}
		}
		commit.Patch = append(commit.Patch, change)
	}
	return commit, nil
}
