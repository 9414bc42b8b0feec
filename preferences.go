package playerkeep

import (
	"context"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
)

// Preferences returns a player's settings as an object, with defaults filled in.
func (k *Keep) Preferences(ctx context.Context, player string) (JSON, error) {
	read, err := callForCopy[api.Preferences](ctx, k, player, &api.Prefer{})
	return read.Preferences, err
}

// SetPreferences writes the given settings and no others, with no lock. nil goes back to the default.
func (k *Keep) SetPreferences(ctx context.Context, player string, values map[string]any) error {
	set := make(map[string]JSON, len(values))
	for name, value := range values {
		encoded, err := encode(document.Path{"set", name}.String(), &value)
		if err != nil {
			return err
		}
		set[name] = encoded
	}
	_, err := call[api.Preferences](ctx, k, player, &api.Prefer{Set: set})
	return err
}
