package document

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/playerkeep/playerkeep/internal/object"
)

var (
	errNoValue    = fmt.Errorf(`%w: "value" is missing`, ErrBadOperation)
	errRemoveRoot = fmt.Errorf("%w: the root cannot be removed", ErrBadPath)
)

// Set puts v at p and records only the difference. Missing parents become
// objects. In a list, "-" or the list's length appends.
func (d *Document) Set(p Path, v Value) error { return d.set(p, v, false) }

// Overwrite is Set that records all of v. For a small value that changes
// throughout, that is shorter than the difference, and leaves it one string.
func (d *Document) Overwrite(p Path, v Value) error { return d.set(p, v, true) }

func (d *Document) set(p Path, v Value, whole bool) error {
	if err := d.admit(p, v); err != nil {
		return err
	}
	at, used, err := d.walk(p)
	if err != nil {
		return err
	}
	if at.filled && whole && at.node().raw != v {
		return d.record(Replace, at, p, v)
	}
	if at.filled {
		return d.assign(at, p, v)
	}
	return d.record(Add, at, p[:used], nest(p[used:], v))
}

// nest wraps v in an object for each name.
func nest(names Path, v Value) Value {
	if len(names) == 0 {
		return v
	}
	var text []byte
	for _, name := range names {
		text = append(object.Quote(append(text, '{'), name), ':')
	}
	text = append(text, v...)
	return Value(append(text, slices.Repeat([]byte{'}'}, len(names))...))
}

// admit checks that v may be stored at p, and pays for reading it.
func (d *Document) admit(p Path, v Value) error {
	if v == "" {
		return errNoValue
	}
	if err := d.spend(len(v)); err != nil {
		return err
	}
	if len(p)+v.depth() > maxDocumentDepth {
		return errTooDeep
	}
	for _, segment := range p {
		if !utf8.ValidString(segment) {
			return fmt.Errorf("%w: it is not valid UTF-8", ErrBadPath)
		}
	}
	return nil
}

// Delete removes the value at p, if there is one.
func (d *Document) Delete(p Path) error {
	if len(p) == 0 {
		return errRemoveRoot
	}
	if !d.Has(p) {
		return nil
	}
	return d.remove(p)
}

func (d *Document) remove(p Path) error {
	at, err := d.target(p, true)
	if err != nil {
		return err
	}
	return d.record(Remove, at, p, "")
}

// Increment adds by to the number at p, exactly. An absent number counts as 0.
func (d *Document) Increment(p Path, by Value) error {
	if by.Kind() != '0' {
		return fmt.Errorf("the amount is %w", ErrNotNumber)
	}
	current := d.lookup(p)
	if current.kind() == 0 {
		current.raw = "0"
	}
	if current.kind() != '0' {
		return fmt.Errorf("the stored value is %w", ErrNotNumber)
	}
	total, err := sum(current.raw, by)
	if err != nil {
		return err
	}
	return d.Set(p, total)
}
