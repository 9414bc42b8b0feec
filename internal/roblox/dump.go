package roblox

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/playerkeep/playerkeep/internal/document"
)

// maxLineBytes leaves room for a full data store value that is escaped into a string.
const maxLineBytes = 32 << 20

// Entry is one line of a dump of a data store.
type Entry struct {
	Line  int
	Key   string
	Value document.Value
	// Fault says why the line cannot be read. The lines after it still can.
	Fault error
}

// ReadDump yields the lines of a JSON Lines dump that are not blank. An error ends it.
func ReadDump(dump io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(dump, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(make([]byte, 1<<20), maxLineBytes)
		number, first := 1, true
		for ; lines.Scan(); number++ {
			text := bytes.TrimSpace(lines.Bytes())
			if len(text) == 0 {
				continue
			}
			if first && text[0] == '[' {
				yield(Entry{}, errors.New("the file is a JSON list, but a dump holds one entry on each line; jq -c '.[]' converts it"))
				return
			}
			first = false
			entry := Entry{Line: number}
			if entry.Fault = entry.read(text); !yield(entry, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Entry{}, fmt.Errorf("line %d is longer than %d bytes; a dump holds one entry on each line", number, maxLineBytes))
		} else if err != nil {
			yield(Entry{}, fmt.Errorf("line %d: %w", number, err))
		}
	}
}

func (e *Entry) read(text []byte) (err error) {
	var line struct {
		Key   document.Value `json:"key,case:ignore"`
		ID    document.Value `json:"id,case:ignore"`
		Value document.Value `json:"value,case:ignore"`
	}
	if text[0] != '{' {
		return errors.New(`the line is not an object such as {"key": "Player_1", "value": {...}}`)
	}
	if err := json.Unmarshal(text, &line); err != nil {
		return fmt.Errorf("the line is not one JSON object: %w", err)
	}
	key := cmp.Or(line.Key, line.ID)
	if e.Key = key.Text(); key.Kind() == '0' {
		e.Key = string(key)
	}
	if e.Key == "" || line.Value == "" {
		return errors.New(`the line needs "key" or "id", and "value"`)
	}
	if e.Value = line.Value; e.Value.Kind() == '"' {
		if e.Value, err = document.Parse([]byte(e.Value.Text())); err != nil {
			return fmt.Errorf("the value is a string that does not hold JSON: %w", err)
		}
	}
	return nil
}
