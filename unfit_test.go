package playerkeep_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/apitest"
)

type pupil struct {
	Wins     int `json:"wins"`
	Tutorial struct {
		Step  int          `json:"step"`
		Skill uint8        `json:"skill"`
		Speed float32      `json:"speed"`
		Exact json.Number  `json:"exact"`
		At    time.Time    `json:"at"`
		Seen  []string     `json:"seen"`
		Hints map[int]bool `json:"hints"`
		Tint  [3]int       `json:"tint"`
	} `json:"tutorial"`
}

func TestAClientCannotMakeItsProfileUnreadable(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		for i, value := range []string{
			`"x"`, `[1]`, `{"step":"x"}`, `{"step":1.5}`, `{"step":1e300}`, `{"step":{}}`, `{"step":1.0}`, `{"skill":256}`, `{"speed":1e39}`,
			`{"exact":"x"}`, `{"at":"noon"}`, `{"seen":["a",1]}`, `{"seen":{"a":1}}`, `{"hints":{"x":true}}`, `{"hints":{"-0":true,"0":true}}`,
		} {
			player := fmt.Sprint("p", i)
			node.AsPlayer(player).Call(player, "commit", `{"key":"k","ops":[{"op":"set","path":"/tutorial","value":%s}]}`, value).OK()
			session, err := playerkeep.OpenSession[pupil](t.Context(), keep, player)
			if err != nil {
				t.Errorf("after %s: %v", value, err)
				continue
			}
			written := node.State(player).Get("/data/tutorial")
			wantError(t, session.Update(t.Context(), func(tx *playerkeep.Tx[pupil]) error { tx.Data.Wins++; return nil }), nil)
			node.State(player).Has("/data/wins", "1").Has("/data/tutorial", string(written))

			wantError(t, session.Update(t.Context(), func(tx *playerkeep.Tx[pupil]) error { tx.Data.Tutorial.Step = 7; return nil }), nil)
			if data, _, err := session.Read(t.Context()); err != nil || data.Wins != 1 || data.Tutorial.Step != 7 {
				t.Errorf("after %s the game reads %+v, %v", value, data, err)
			}
		}
	})
}

func TestWhatAGameSetsTakesThePlaceOfAnUnfitValue(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.Options{})
	const unfit = `{"hints":{"-0":true,"0":true},"skill":256,"tint":[0.5,0.5,0.5]}`
	node.AsPlayer("p").Call("p", "commit", `{"key":"k","ops":[{"op":"set","path":"/tutorial","value":%s}]}`, unfit).OK()
	session, err := playerkeep.OpenSession[pupil](t.Context(), node.Keep, "p")
	wantError(t, err, nil)
	wantError(t, session.Update(t.Context(), func(tx *playerkeep.Tx[pupil]) error {
		tx.Data.Tutorial.Tint, tx.Data.Tutorial.Hints = [3]int{255, 0, 0}, map[int]bool{5: true}
		return nil
	}), nil)
	node.State("p").Has("/data/tutorial/tint", `[255,0,0]`).Has("/data/tutorial/hints", `{"5":true}`).Has("/data/tutorial/skill", "256")
}

func TestOnlyAClientsUnfitValueIsPassedOver(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.Options{})
	playerkeep.RegisterCommand(node.Keep, "look", func(_ context.Context, tx *playerkeep.Tx[pupil], _ struct{}) ([]any, error) {
		return []any{tx.Data.Tutorial.Step, tx.Data.Tutorial.Skill, tx.Data.Tutorial.Hints}, nil
	})
	client := node.AsPlayer("p")
	client.Call("p", "commit", `{"key":"a","ops":[{"op":"set","path":"/tutorial","value":{"step":"x","skill":3,"hints":{"1":true,"2":5}}}]}`).OK()
	client.Call("p", "commands/look", `{"key":"b","args":{}}`).OK().Has("/result", `[0,3,{"1":true}]`)

	node.Call("p", "commit", `{"key":"c","ops":[{"op":"set","path":"/wins","value":"many"}]}`).OK()
	_, err := playerkeep.OpenSession[pupil](t.Context(), node.Keep, "p")
	wantError(t, err, playerkeep.ErrUnreadable)
}
