package profile

import (
	"cmp"
	"maps"

	"github.com/playerkeep/playerkeep/internal/document"
)

// WithoutUnfit returns data less the client-writable values that a reader cannot take. fits is asked about
// profiles that hold one value and its parents. An object loses only its unfit members; a list goes whole.
func (r *Rules) WithoutUnfit(data document.Value, fits func(data document.Value) bool) document.Value {
	for _, path := range r.ClientWritable {
		data = place{fits: fits}.fitAt(data, path)
	}
	return data
}

// WithUnfit undoes [Rules.WithoutUnfit] after an edit of what it left. A value that the edit has put in the
// place of an unfit one takes nothing from it, or the mixture could be unfit too.
func WithUnfit(stored, fitted, edited document.Value) document.Value {
	switch {
	case fitted == "":
		return cmp.Or(edited, stored)
	case fitted == stored, edited.Kind() != '{':
		return edited
	}
	members, kept := maps.Collect(edited.Members()), maps.Collect(fitted.Members())
	for name, member := range stored.Members() {
		members[name] = WithUnfit(member, kept[name], members[name])
	}
	return document.Object(members)
}

// place is where a value stands in a profile, as the text around it.
type place struct {
	before, after document.Value
	fits          func(data document.Value) bool
}

func (p place) takes(v document.Value) bool { return p.fits(p.before + v + p.after) }

func (p place) member(name string) place {
	return place{p.before + "{" + document.String(name) + ":", "}" + p.after, p.fits}
}

func (p place) fitAt(v document.Value, path document.Path) document.Value {
	if len(path) == 0 {
		return p.fit(v)
	}
	member := v.Member(path[0])
	if member == "" {
		return v
	}
	fitted := p.member(path[0]).fitAt(member, path[1:])
	if fitted == member {
		return v
	}
	members := maps.Collect(v.Members())
	members[path[0]] = fitted
	return document.Object(members)
}

func (p place) fit(v document.Value) document.Value {
	if p.takes(v) {
		return v
	}
	if v.Kind() != '{' || !p.takes(document.EmptyObject) {
		return ""
	}
	members := map[string]document.Value{}
	for name, member := range v.Members() {
		members[name] = p.member(name).fit(member)
	}
	// Members can fit alone and not together, as "0" and "-0" do in a map of integers.
	if v = document.Object(members); !p.takes(v) {
		return ""
	}
	return v
}
