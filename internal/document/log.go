package document

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	changeBytes     = 32   // a change's JSON without its path and value
	allocationBytes = 8    // what the allocator adds to a short string, roughly
	garbageBytes    = 2048 // dead text that is never worth a compaction
	keptEdits       = 8    // undo log capacity that outlives Settle
)

var errOverBudget = fmt.Errorf("%w: the edits touch more data than one commit may", ErrTooLarge)

// edit is a change and what undoes it.
type edit struct {
	Change
	at  slot
	old node
}

// Mark is a point in the undo log. It is valid until Settle, or a Rollback to
// an earlier mark.
type Mark int

// Mark returns the present point in the undo log.
func (d *Document) Mark() Mark { return Mark(len(d.log)) }

// Since returns the changes made after m. Later calls leave the patch intact.
func (d *Document) Since(m Mark) Patch {
	if int(m) >= len(d.log) {
		return nil
	}
	patch := make(Patch, len(d.log)-int(m))
	for i := range patch {
		patch[i] = d.log[int(m)+i].Change
	}
	return patch
}

// Rollback undoes the changes made after m.
func (d *Document) Rollback(m Mark) {
	for len(d.log) > int(m) {
		last := &d.log[len(d.log)-1]
		switch last.Op {
		case Add:
			last.at.parent.remove(last.at.index)
		case Remove:
			last.at.parent.insert(last.at.index, last.old)
		case Replace:
			last.at.parent.replace(last.at.index, last.old)
		}
		*last = edit{}
		d.log = d.log[:len(d.log)-1]
	}
}

// Settle forgets the undo log and lifts the budget. Once more than half of the
// text held is dead it also re-encodes the document, a cost that the writes
// which killed that text have paid for.
func (d *Document) Settle() {
	clear(d.log)
	d.log = d.log[:0]
	if cap(d.log) > keptEdits {
		d.log = nil
	}
	d.spent, d.budget = 0, math.MaxInt
	if d.textBytes > 2*d.top.size+garbageBytes {
		d.reset(Value(d.Append(nil, nil)))
	}
}

// Budget lets the edits from now on touch this many bytes in all: values
// written, compared, copied or moved, the changes recorded, and one for each
// item shifted. Beyond that they fail with ErrTooLarge.
func (d *Document) Budget(bytes int) { d.spent, d.budget = 0, bytes }

func (d *Document) spend(bytes int) error {
	if d.spent += bytes; d.spent > d.budget {
		return errOverBudget
	}
	return nil
}

// record pays for one change, makes it and logs it.
func (d *Document) record(op string, at slot, p Path, v Value) error {
	cost := changeBytes + len(v)
	for _, segment := range p {
		cost += len("/") + len(segment)
	}
	if op != Replace {
		cost += len(at.parent.children) - at.index
	}
	if err := d.spend(cost); err != nil {
		return err
	}
	path := p.Join()
	if at.parent.kind == '[' && path[len(path)-1] == "-" {
		path[len(path)-1] = strconv.Itoa(at.index)
	}
	v, old := d.write(op, at, p, v)
	d.log = append(d.log, edit{Change{op, path, v}, at, old})
	return nil
}

// write makes one change, and returns the stored copy of v and the node it
// displaced. It copies because v may be a small part of a large request.
func (d *Document) write(op string, at slot, p Path, v Value) (stored Value, old node) {
	if op == Remove {
		return "", at.parent.remove(at.index)
	}
	child := node{raw: Value(d.keep(string(v)))}
	if op == Replace {
		return child.raw, at.parent.replace(at.index, child)
	}
	if at.parent.kind == '{' {
		child.name = d.keep(p[len(p)-1])
		child.lead = leadOf(child.name)
	}
	capacity := cap(at.parent.children)
	at.parent.insert(at.index, child)
	d.treeBytes += (cap(at.parent.children) - capacity) * nodeBytes
	return child.raw, node{}
}

func (d *Document) keep(text string) string {
	d.textBytes += len(text) + allocationBytes
	return strings.Clone(text)
}
