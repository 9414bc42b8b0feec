// Package document is a JSON tree in which a write costs what it changes.
// Every edit is recorded as an RFC 6902 patch and can be rolled back.
package document

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/playerkeep/playerkeep/internal/object"
)

// Value is valid, compact JSON with object members sorted bytewise, strings
// minimally escaped and numbers as they were written. "" means absent.
type Value string

// Common values.
const (
	EmptyObject Value = "{}"
	EmptyList   Value = "[]"
	Null        Value = "null"
)

// Int returns n as a Value.
func Int(n int64) Value { return Value(strconv.FormatInt(n, 10)) }

// String returns s as a Value. Invalid UTF-8 becomes U+FFFD.
func String(s string) Value {
	var buf [64]byte
	return Value(object.Quote(buf[:0], s))
}

// List returns the list of items, none of which may be absent.
func List(items []Value) Value {
	text := []byte{'['}
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, item...)
	}
	return Value(append(text, ']'))
}

// Object returns the object of members, leaving out the absent ones.
func Object(members map[string]Value) Value {
	text := []byte{'{'}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if members[name] == "" {
			continue
		}
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = append(object.Quote(text, name), ':')
		text = append(text, members[name]...)
	}
	return Value(append(text, '}'))
}

// Kind returns the kind of v, or 0 if it is absent.
func (v Value) Kind() jsontext.Kind {
	switch {
	case v == "":
		return 0
	case v[0] == '-' || '0' <= v[0] && v[0] <= '9':
		return '0'
	}
	return jsontext.Kind(v[0])
}

// Int returns v if it is a whole number that fits an int64, however written.
func (v Value) Int() (int64, bool) {
	if v.Kind() != '0' {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return n, true
	}
	if exact := v.rational(); exact.IsInt() && exact.Num().IsInt64() {
		return exact.Num().Int64(), true
	}
	return 0, false
}

// Text returns the content of a string, and "" for any other value.
func (v Value) Text() string {
	if v.Kind() != '"' {
		return ""
	}
	return gjson.Parse(string(v)).Str
}

// Members yields an object's members in order, and nothing for other values.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() == '{' {
			v.children(yield)
		}
	}
}

// Items yields a list's items in order, and nothing for other values.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() == '[' {
			v.children(func(_ string, item Value) bool { return yield(item) })
		}
	}
}

// children yields substrings of an object or list. Items have no name.
func (v Value) children(yield func(string, Value) bool) {
	gjson.Parse(string(v)).ForEachRaw(func(name, child string) bool { return yield(name, Value(child)) })
}

// Member returns the named member of an object, or "".
func (v Value) Member(name string) Value {
	for found, member := range v.Members() {
		if found == name {
			return member
		}
		if found > name {
			break
		}
	}
	return ""
}

// Equal reports whether a and b are the same JSON. Numbers are compared
// exactly and by value, so 1 equals 1.0.
func Equal(a, b Value) bool {
	switch {
	case a == b:
		return true
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == '0':
		return equalNumbers(a, b)
	case a.Kind() == '[':
		return slices.EqualFunc(slices.Collect(a.Items()), slices.Collect(b.Items()), Equal)
	case a.Kind() == '{':
		return maps.EqualFunc(maps.Collect(a.Members()), maps.Collect(b.Members()), Equal)
	}
	return false
}

// depth returns how many objects and lists are nested in v.
func (v Value) depth() int {
	if !isContainer(v.Kind()) {
		return 0
	}
	open, deepest, inString := 0, 0, false
	for i := 0; i < len(v); i++ {
		switch c := v[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			open++
			deepest = max(deepest, open)
		case c == '}' || c == ']':
			open--
		}
	}
	return deepest
}

func isContainer(kind jsontext.Kind) bool { return kind == '{' || kind == '[' }
