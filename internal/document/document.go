package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// Document is an editable JSON value. Reads split the nodes they pass
// through, so not even reads may run concurrently. A failed edit may leave
// some of its changes behind: roll back to a Mark.
type Document struct {
	top  branch // holds the root as its only child, so that the root has a slot
	root [1]node
	log  []edit

	// Both count from the last compaction and never fall: a substring keeps its
	// whole text alive, so removing a value may free nothing.
	textBytes, treeBytes int

	spent, budget int
}

// New returns a document holding v, or {} if v is absent. It parses nothing.
func New(v Value) *Document {
	d := &Document{budget: math.MaxInt}
	d.reset(cmp.Or(v, EmptyObject))
	return d
}

func (d *Document) reset(v Value) {
	d.root[0] = node{raw: v}
	d.top = branch{children: d.root[:], size: len(v)}
	d.textBytes, d.treeBytes = len(v), 0
}

// Get returns the value at p, or "".
func (d *Document) Get(p Path) Value {
	n := d.lookup(p)
	return n.value()
}

// Has reports whether there is a value at p.
func (d *Document) Has(p Path) bool { return d.Kind(p) != 0 }

// Kind returns the kind of the value at p, or 0.
func (d *Document) Kind(p Path) jsontext.Kind {
	n := d.lookup(p)
	return n.kind()
}

// Size returns the encoded bytes of the value at p without encoding it.
func (d *Document) Size(p Path) int {
	n := d.lookup(p)
	return n.size()
}

// Len returns the number of members or items at p, and 0 for anything else.
func (d *Document) Len(p Path) int {
	at, err := d.target(p, true)
	if err != nil || !isContainer(at.node().kind()) {
		return 0
	}
	return len(d.split(at).children)
}

// Append appends the value at p, if there is one, to dst.
func (d *Document) Append(dst []byte, p Path) []byte {
	n := d.lookup(p)
	return n.appendTo(slices.Grow(dst, n.size()))
}

// Memory estimates, from above, the bytes of heap that d keeps alive.
func (d *Document) Memory() int {
	return int(unsafe.Sizeof(*d)) + cap(d.log)*int(unsafe.Sizeof(edit{})) + d.textBytes + d.treeBytes
}

// lookup returns the node at p, or the zero node, which is absent.
func (d *Document) lookup(p Path) node {
	if at, err := d.target(p, true); err == nil {
		return *at.node()
	}
	return node{}
}

var (
	errMissing      = fmt.Errorf("%w: there is no value there", ErrBadPath)
	errNoParent     = fmt.Errorf("%w: its parent does not exist", ErrBadPath)
	errScalarParent = fmt.Errorf("%w: it goes through a value that is neither an object nor a list", ErrBadPath)
	errBadIndex     = fmt.Errorf("%w: the list has no such index", ErrBadPath)
)

// walk follows p to its end or to the first empty slot, and returns the
// number of segments that lead there.
func (d *Document) walk(p Path) (at slot, used int, err error) {
	at = slot{parent: &d.top, filled: true}
	for ; used < len(p) && at.filled; used++ {
		if !isContainer(at.node().kind()) {
			return at, used, errScalarParent
		}
		at.parent = d.split(at)
		if at.index, at.filled = at.parent.find(p[used]); at.index < 0 {
			return at, used, errBadIndex
		}
	}
	return at, used, nil
}

// target returns the slot for p, whose parent must exist.
func (d *Document) target(p Path, mustExist bool) (slot, error) {
	at, used, err := d.walk(p)
	switch {
	case err != nil:
		return at, err
	case used < len(p):
		return at, errNoParent
	case mustExist && !at.filled:
		return at, errMissing
	}
	return at, nil
}

// split returns the branch of the object or list in a slot.
func (d *Document) split(at slot) *branch {
	n := at.node()
	if n.branch == nil {
		b := &branch{parent: at.parent, size: len(n.raw), kind: n.raw.Kind(), children: splitValue(n.raw)}
		n.raw, n.branch = "", b
		d.treeBytes += branchBytes + cap(b.children)*nodeBytes
	}
	return n.branch
}

func splitValue(v Value) []node {
	children := make([]node, 0, min(len(v)/8, 4))
	for name, child := range v.children {
		children = append(children, node{name: name, lead: leadOf(name), raw: child})
	}
	return children
}
