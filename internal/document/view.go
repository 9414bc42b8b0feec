package document

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
)

// View is a Go value as compact JSON. Equal values give equal text, but
// members are in their type's order, so it is not a Value.
type View string

// ViewOf marshals v as [Of] does, at a fraction of the cost.
func ViewOf(v any) (View, error) {
	text, err := json.Marshal(v, exactNumbers, json.Deterministic(true))
	return View(text), err
}

// RebaseViews is [Rebase] for views, of which it parses only what differs.
func RebaseViews(stored Value, before, after View) (Value, error) {
	var n narrower
	was, is := n.narrow(stored, Value(before), Value(after))
	if n.err != nil {
		return "", n.err
	}
	return Rebase(stored, was, is), nil
}

// narrower turns two views into Values that differ in the same way.
type narrower struct{ err error }

func (n *narrower) parse(view Value) Value {
	if view != "" && n.err == nil {
		view, n.err = ParseStored([]byte(view))
	}
	return view
}

func (n *narrower) narrow(stored, before, after Value) (was, is Value) {
	switch kind := stored.Kind(); {
	case !isContainer(kind) || before.Kind() != kind || after.Kind() != kind:
		return n.parse(before), n.parse(after)
	case kind == '{':
		return n.narrowObject(stored, before, after)
	}
	return n.narrowList(stored, before, after)
}

// narrowObject leaves out the unchanged members, which Rebase then keeps as stored.
func (n *narrower) narrowObject(stored, before, after Value) (Value, Value) {
	kept, removed := maps.Collect(stored.Members()), maps.Collect(before.Members())
	was, is := map[string]Value{}, map[string]Value{}
	for name, member := range after.Members() {
		if removed[name] != member {
			was[name], is[name] = n.narrow(kept[name], removed[name], member)
		}
		delete(removed, name)
	}
	for name, member := range removed {
		was[name] = n.parse(member)
	}
	return Object(was), Object(is)
}

// narrowList lets the stored items stand in for those that have neither
// changed nor moved, since following the others takes the whole list.
func (n *narrower) narrowList(stored, before, after Value) (Value, Value) {
	kept, was, is := slices.Collect(stored.Items()), slices.Collect(before.Items()), slices.Collect(after.Items())
	if len(kept) != len(was) {
		return n.parse(before), n.parse(after)
	}
	unmoved := matcher{before: was, after: is, origins: slices.Repeat([]int{unmatched}, len(is)), taken: make([]bool, len(was))}
	unmoved.byPlace()
	for to, from := range unmoved.origins {
		if from == unmatched {
			is[to] = n.parse(is[to])
		} else {
			is[to] = kept[from]
		}
	}
	for from, taken := range unmoved.taken {
		if !taken {
			kept[from] = n.parse(was[from])
		}
	}
	return List(kept), List(is)
}
