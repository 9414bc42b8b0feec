// Package object writes the few JSON objects that every commit makes. They hold patches, which are valid
// already, and which marshalling would check a second time.
package object

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Builder is text that ends in an object, which is still open.
type Builder []byte

// Open starts an object after the given text.
func Open(text []byte) Builder { return append(text, '{') }

// Close ends the object.
func (b Builder) Close() []byte { return append(b, '}') }

// Name starts a member, whose value the caller appends. The name needs no escaping.
func (b Builder) Name(name string) Builder {
	if b[len(b)-1] != '{' {
		b = append(b, ',')
	}
	return append(append(append(b, '"'), name...), `":`...)
}

// Int adds a number.
func (b Builder) Int(name string, n int64) Builder { return strconv.AppendInt(b.Name(name), n, 10) }

// Nonzero adds a number, unless it is 0.
func (b Builder) Nonzero(name string, n int64) Builder {
	if n == 0 {
		return b
	}
	return b.Int(name, n)
}

// Text adds a string, unless it is empty.
func (b Builder) Text(name, text string) Builder {
	if text == "" {
		return b
	}
	return Quote(b.Name(name), text)
}

// Raw adds JSON, unless there is none.
func (b Builder) Raw(name, json string) Builder {
	if json == "" {
		return b
	}
	return append(b.Name(name), json...)
}

// Quote appends a string. It replaces what is not UTF-8, so the JSON stays readable.
func Quote(to []byte, text string) []byte {
	quoted, _ := jsontext.AppendQuote(to, text)
	return quoted
}

// List adds a list, unless it is empty.
func List[T any](b Builder, name string, items []T, add func([]byte, *T) []byte) Builder {
	if len(items) == 0 {
		return b
	}
	b = b.Name(name)
	for i := range items {
		b = add(append(b, "[,"[min(i, 1)]), &items[i])
	}
	return append(b, ']')
}
