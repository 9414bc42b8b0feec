package document

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/playerkeep/playerkeep/internal/object"
)

// node is a value in the tree: raw text until a path goes through it, and a
// branch from then on.
type node struct {
	name   string // in an object
	lead   uint64 // of the name
	raw    Value
	branch *branch
}

// leadOf packs the first 7 bytes of a name, and its length up to 8. Leads sort as
// names do, so a search seldom reads a name, which is far away in memory.
func leadOf(name string) (lead uint64) {
	for i := range min(len(name), 7) {
		lead |= uint64(name[i]) << (56 - 8*i)
	}
	return lead | uint64(min(len(name), 8))
}

// branch is an object or list split one level.
type branch struct {
	parent   *branch
	children []node // sorted by name in an object
	size     int    // encoded bytes
	kind     jsontext.Kind
}

const (
	nodeBytes   = int(unsafe.Sizeof(node{}))
	branchBytes = int(unsafe.Sizeof(branch{}))
)

func (n *node) kind() jsontext.Kind {
	if n.branch != nil {
		return n.branch.kind
	}
	return n.raw.Kind()
}

func (n *node) size() int {
	if n.branch != nil {
		return n.branch.size
	}
	return len(n.raw)
}

func (n *node) value() Value {
	if n.branch == nil {
		return n.raw
	}
	return Value(n.appendTo(make([]byte, 0, n.branch.size)))
}

func (n *node) appendTo(dst []byte) []byte {
	b := n.branch
	if b == nil {
		return append(dst, n.raw...)
	}
	dst = append(dst, byte(b.kind))
	for i := range b.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if b.kind == '{' {
			dst = append(object.Quote(dst, b.children[i].name), ':')
		}
		dst = b.children[i].appendTo(dst)
	}
	return append(dst, byte(closing(b.kind)))
}

// find returns where segment is, or where it would be inserted. The index is
// negative if a list can have no such item.
func (b *branch) find(segment string) (index int, found bool) {
	if b.kind == '{' {
		lead := leadOf(segment)
		return sort.Find(len(b.children), func(i int) int {
			child := &b.children[i]
			if lead != child.lead || len(segment) < 8 {
				return cmp.Compare(lead, child.lead)
			}
			return strings.Compare(segment, child.name)
		})
	}
	if segment == "-" {
		return len(b.children), false
	}
	index, ok := ListIndex(segment)
	if !ok || index > len(b.children) {
		return -1, false
	}
	return index, index < len(b.children)
}

func (b *branch) insert(index int, child node) {
	b.grow(b.costOf(child))
	b.children = slices.Insert(b.children, index, child)
}

func (b *branch) remove(index int) node {
	child := b.children[index]
	b.children = slices.Delete(b.children, index, index+1)
	b.grow(-b.costOf(child))
	return child
}

func (b *branch) replace(index int, child node) node {
	old := b.children[index]
	child.name, child.lead = old.name, old.lead
	b.children[index] = child
	b.grow(child.size() - old.size())
	return old
}

// costOf returns the encoded bytes that one more child adds to b.
func (b *branch) costOf(child node) int {
	size := child.size()
	if b.kind == '{' {
		var buf [64]byte
		size += len(object.Quote(buf[:0], child.name)) + len(":")
	}
	if len(b.children) > 0 {
		size += len(",")
	}
	return size
}

func (b *branch) grow(bytes int) {
	for ; b != nil; b = b.parent {
		b.size += bytes
	}
}

// slot is a position in a branch, filled or not.
type slot struct {
	parent *branch
	index  int
	filled bool
}

func (s slot) node() *node { return &s.parent.children[s.index] }

// overwrites reports whether an RFC 6902 add here replaces a value, where in
// a list it would push it along.
func (s slot) overwrites() bool { return s.filled && s.parent.kind != '[' }
