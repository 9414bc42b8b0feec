package profile_test

import (
	"testing"

	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/profile"
)

func TestWithoutUnfit(t *testing.T) {
	rules := profile.Rules{ClientWritable: []document.Path{{"Own"}, {"Game", "Own"}}}
	fits := func(data document.Value) bool {
		return data.Decode(&struct {
			Own  map[int][]int
			Game struct{ Own, Wins int }
		}{}) == nil
	}
	for data, want := range map[document.Value]document.Value{
		`{"Own":{"1":[1]},"x":1}`:           `{"Own":{"1":[1]},"x":1}`,
		`{"Own":{"1":[1],"2":[1,1e400]}}`:   `{"Own":{"1":[1]}}`,
		`{"Own":{"-0":[],"0":[]}}`:          `{}`,
		`{"Game":{"Own":{"a":1},"Wins":2}}`: `{"Game":{"Wins":2}}`,
		`{"Game":{"Own":1,"Wins":"x"}}`:     `{"Game":{"Own":1,"Wins":"x"}}`,
		`{"Game":[1],"Own":1.5}`:            `{"Game":[1]}`,
	} {
		if got := rules.WithoutUnfit(data, fits); got != want {
			t.Errorf("%s gives %s, want %s", data, got, want)
		}
	}
}
