package document

import "github.com/go-json-experiment/json"

// Games get values and patches from the Go API, and pass them on with encoding/json. Without these
// methods it would write a Value as a quoted string, and a Patch as its Go fields.

// MarshalJSON is [Value.MarshalJSONTo] for encoding/json.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v) }

// UnmarshalJSON is [Value.UnmarshalJSONFrom] for encoding/json, with room for a profile within a state.
func (v *Value) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, (*storedValue)(v)) }

// MarshalJSON is [Patch.MarshalJSONTo] for encoding/json.
func (p Patch) MarshalJSON() ([]byte, error) { return json.Marshal(p) }

// UnmarshalJSON is [Patch.UnmarshalJSONFrom] for encoding/json.
func (p *Patch) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, p) }
