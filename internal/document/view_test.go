package document

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// viewed has its fields out of order, and lacks the stored "u".
type viewed struct {
	Name  string            `json:"name,omitzero"`
	Items []viewed          `json:"items,omitzero"`
	ByKey map[string]viewed `json:"by_key,omitzero"`
	Count int               `json:"count"`
}

func randomStored(random *rand.Rand, depth int) Value {
	members := map[string]Value{"u": Int(random.Int64()), "count": Int(random.Int64N(3))}
	if depth > 0 {
		var items []Value
		for range random.IntN(6) {
			items = append(items, randomStored(random, depth-1))
		}
		members["items"], members["name"] = List(items), String([]string{"cod", "e\"l"}[random.IntN(2)])
		members["by_key"] = Object(map[string]Value{"é/": randomStored(random, depth-1), "\n": randomStored(random, 0)})
	}
	return Object(members)
}

func (v *viewed) edit(random *rand.Rand) {
	at := random.IntN(len(v.Items) + 1)
	switch choice := random.IntN(9); {
	case choice == 0:
		v.Items = slices.Insert(v.Items, at, viewed{Name: "new", Count: at})
	case choice == 1:
		slices.Reverse(v.Items)
	case choice == 2:
		delete(v.ByKey, "\n")
	case choice == 3 && v.ByKey != nil:
		member := v.ByKey["é/"]
		member.edit(random)
		v.ByKey["é/"] = member
	case at == len(v.Items):
		v.Count++
	case choice == 4:
		v.Items = slices.Delete(v.Items, at, at+1)
	default:
		v.Items[at].edit(random)
	}
}

func TestRebasingViewsIsRebasingTheirValues(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		stored := randomStored(random, 2)
		var data viewed
		decoding := stored.Decode(&data)
		before, _ := ViewOf(data)
		was, _ := Of(data)
		for range random.IntN(4) {
			data.edit(random)
		}
		after, _ := ViewOf(data)
		is, _ := Of(data)
		got, err := RebaseViews(stored, before, after)
		want, canonical := Rebase(stored, was, is), Value("")
		err = errors.Join(err, decoding, json.Unmarshal([]byte(got), &canonical))
		// Two items that look alike in a view can differ as stored, which helps to follow one of them.
		keepsMore := strings.Count(string(got), `"u"`) > strings.Count(string(want), `"u"`)
		if got != want && !keepsMore || got != canonical || err != nil {
			t.Fatalf("seed %d: %v\n got %s\nwant %s", seed, err, got, want)
		}
	}
}

func TestAViewsChangesKeepToTheLimits(t *testing.T) {
	if _, err := RebaseViews(`{"a":[1]}`, `{"a":[1]}`, View(`{"a":[1,`+strings.Repeat("9", MaxNumberBytes+1)+`]}`)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a number too long gave %v", err)
	}
}
