package playerkeep_test

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

type angler struct {
	Fish   []catch `json:"fish"`
	Season struct {
		Wins int `json:"wins"`
	} `json:"season"`
}

type catch struct {
	ID    string `json:"id"`
	Grams int    `json:"grams"`
}

type anglerTx = playerkeep.Tx[angler]

func win(tx *anglerTx) error {
	tx.Data.Season.Wins++
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func dial(t *testing.T, node *apitest.Node) *playerkeep.Keep {
	keep := must(playerkeep.Dial(t.Context(), node.URL, apitest.ServerKey, playerkeep.DialOptions{Logger: node.Engine.Logger()}))
	t.Cleanup(func() { _ = keep.Close() })
	return keep
}

// bothWays runs a test on an embedded Keep and on a remote one.
func bothWays(t *testing.T, test func(*testing.T, *apitest.Node, *playerkeep.Keep)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		node := apitest.Start(t, apitest.Options{})
		test(t, node, node.Keep)
	})
	t.Run("remote", func(t *testing.T) {
		t.Parallel()
		node := apitest.Start(t, apitest.Options{})
		test(t, node, dial(t, node))
	})
}

func TestATransactionSendsOnlyItsDifferenceAndKeepsWhatTheTypeLacks(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		node.Call("p", "commit", `{"key":"k","ops":[{"op":"set","path":"/big","value":342161316540874753123},
			{"op":"set","path":"/fish","value":[{"id":"a","grams":1,"shiny":false},{"id":"b","grams":2,"shiny":true}]}]}`).OK()
		session := must(playerkeep.OpenSession[angler](t.Context(), keep, "p"))
		replica := node.AsPlayer("p").Follow()
		replica.Next()

		wantError(t, session.Update(t.Context(), win), nil)
		replica.Next().Has("/patch", `[{"op":"replace","path":"/data/season/wins","value":1}]`)
		wantError(t, session.Update(t.Context(), func(tx *anglerTx) error {
			tx.Data.Fish = tx.Data.Fish[1:]
			return nil
		}), nil)
		node.State("p").Has("/data/fish", `[{"id":"b","grams":2,"shiny":true}]`).Has("/data/big", "342161316540874753123")
	})
}

func TestAFailedTransactionChangesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		session := must(playerkeep.OpenSession[angler](t.Context(), keep, "p"))
		before := node.State("p").Text
		own := errors.New("no")
		wantError(t, session.Update(t.Context(), func(tx *anglerTx) error { return errors.Join(win(tx), own) }), own)
		wantError(t, session.Update(t.Context(), func(tx *anglerTx) error {
			tx.Spend("coins", 101)
			return win(tx)
		}), playerkeep.ErrInsufficient)
		wantError(t, session.Update(t.Context(), func(*anglerTx) error { return nil }), nil)
		if after := node.State("p").Text; after != before {
			t.Fatalf("the state went from %s to %s", before, after)
		}
	})
}

func TestConcurrentTransactionsLoseNoUpdate(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.Options{})
	var writers sync.WaitGroup
	for _, keep := range []*playerkeep.Keep{node.Keep, node.Keep, dial(t, node), dial(t, node)} {
		writers.Go(func() {
			for range 10 {
				if err := playerkeep.Update(t.Context(), keep, "p", "", win); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	node.State("p").Has("/data/season/wins", "40")
}

func TestATransactionThatReadABalanceRunsAgainWhenItChanges(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		session := must(playerkeep.OpenSession[angler](t.Context(), keep, "p"))
		wantError(t, session.Update(t.Context(), func(tx *anglerTx) error {
			tx.Data.Season.Wins = int(tx.Balance("coins"))
			_, err := keep.Grant(t.Context(), "p", "meanwhile", "coins", 7)
			return err
		}), nil)
		node.State("p").Has("/data/season/wins", "107")
	})
}

func TestAKeyedTransactionRunsOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		session := must(playerkeep.OpenSession[angler](t.Context(), keep, "p"))
		wantError(t, session.UpdateOnce(t.Context(), "match", win), nil)
		wantError(t, session.UpdateOnce(t.Context(), "match", win), nil)
		wantError(t, session.UpdateOnce(t.Context(), "idle", func(*anglerTx) error { return nil }), nil)
		wantError(t, session.UpdateOnce(t.Context(), "idle", win), nil)
		node.State("p").Has("/data/season/wins", "1")
	})
}

func TestATransactionRidesOutAnOutageAndCountsOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		session := must(playerkeep.OpenSession[angler](t.Context(), keep, "p"))
		var appends atomic.Int32
		node.Store.OnAppend(func(store.Append) faultystore.Fault {
			if appends.Add(1) <= 5 {
				return faultystore.LoseReply
			}
			return faultystore.None
		})
		wantError(t, session.Update(t.Context(), win), nil)
		node.State("p").Has("/data/season/wins", "1")
	})
}

func TestAHandoverCarriesTheLastWrite(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		first := must(playerkeep.OpenSession(t.Context(), keep, "p", playerkeep.SessionOptions[angler]{BeforeRelease: win, StealAfter: time.Hour}))
		second := must(playerkeep.OpenSession[angler](t.Context(), dial(t, node), "p"))
		<-first.Done()
		if profile, _, err := second.Read(t.Context()); err != nil || profile.Season.Wins != 1 {
			t.Fatalf("the new holder read %+v, %v", profile, err)
		}
		wantError(t, first.Update(t.Context(), win), playerkeep.ErrSessionLost)
		wantError(t, first.Release(t.Context()), nil)
		wantError(t, second.Update(t.Context(), win), nil)
	})
}

func TestGivingUpOnASessionLeavesNoLock(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		held := node.Call("p", "session", `{"holder":"deaf","steal_after_ms":3600000}`).OK().Get("/session").Text()
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := playerkeep.OpenSession[angler](ctx, keep, "p")
		wantError(t, err, context.DeadlineExceeded)
		node.Call("p", "session/"+held, "").OK()
		apitest.Eventually(t, "no holder", func() bool { return must(keep.Presence(t.Context(), "p")).Holder == "" })
	})
}

func TestAProfileThatDoesNotFitTheTypeIsLeftAloneAndUnlocked(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		node.Call("p", "commit", `{"key":"k","ops":[{"op":"set","path":"/season/wins","value":"many"}]}`).OK()
		_, err := playerkeep.OpenSession[angler](t.Context(), keep, "p")
		wantError(t, err, playerkeep.ErrUnreadable)
		node.Call("p", "presence", "").Has("/online", "false")
		node.State("p").Has("/data/season/wins", `"many"`)
	})
}

func TestAFailingHandlerLeavesItsMessageAndBlocksNoOther(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		post := func(id string) {
			wantError(t, keep.Append(t.Context(), "p", playerkeep.Entry{Key: id, Give: map[string]int64{"coins": 1}, Body: catch{ID: id}}), nil)
		}
		for _, id := range []string{"panics", "first", "fails", "first"} {
			post(id)
		}
		must(playerkeep.OpenSession(t.Context(), keep, "p", playerkeep.SessionOptions[angler]{
			OnMessage: func(tx *anglerTx, message playerkeep.Message) error {
				tx.Data.Fish = append(tx.Data.Fish, catch{ID: message.Key})
				switch message.Key {
				case "panics":
					panic("on purpose")
				case "fails":
					return errors.New("on purpose")
				}
				return nil
			},
		}))
		post("second")
		apitest.Eventually(t, "both good messages", func() bool { return node.State("p").Int("/balances/coins") == 102 })
		node.State("p").Has("/data/fish", `[{"id":"first","grams":0},{"id":"second","grams":0}]`)
		var waiting []string
		for message, err := range keep.Messages(t.Context(), "p") {
			wantError(t, err, nil)
			waiting = append(waiting, message.Key)
		}
		if strings.Join(waiting, " ") != "panics fails" {
			t.Fatalf("waiting: %v", waiting)
		}
	})
}

func TestAHandlerCanDeclineAGift(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		for _, player := range []string{"giver", "taker"} {
			must(playerkeep.OpenSession(t.Context(), keep, player, playerkeep.SessionOptions[angler]{
				OnMessage: func(tx *anglerTx, message playerkeep.Message) error {
					if !message.Returned {
						tx.Decline(message.ID)
					}
					return win(tx)
				},
			}))
		}
		wantError(t, playerkeep.Update(t.Context(), keep, "giver", "", func(tx *anglerTx) error {
			tx.Send("taker", map[string]int64{"coins": 30}, struct{}{})
			return nil
		}), nil)
		apitest.Eventually(t, "the gift's return", func() bool { return node.State("giver").Int("/data/season/wins") == 1 })
		node.State("giver").Has("/balances/coins", "100")
		node.State("taker").Has("/balances/coins", "100")
	})
}

func TestABodyTooDeepToReadBackIsRefused(t *testing.T) {
	bothWays(t, func(t *testing.T, _ *apitest.Node, keep *playerkeep.Keep) {
		var body any = 1
		for range 66 {
			body = map[string]any{"a": body}
		}
		wantError(t, keep.Append(t.Context(), "p", playerkeep.Entry{Key: "k", Body: body}), playerkeep.ErrInvalid)
	})
}

func TestClosingReleasesWithTheLastWrite(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.Options{})
	must(playerkeep.OpenSession(t.Context(), node.Keep, "p", playerkeep.SessionOptions[angler]{BeforeRelease: win}))
	node.Restart()
	node.State("p").Has("/data/season/wins", "1")
	node.Call("p", "presence", "").Has("/holder", "")
}

func TestACommandWritesUnderTheEmbeddedHolderButNotARemoteOne(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.Options{})
	playerkeep.RegisterCommand(node.Keep, "win", func(_ context.Context, tx *anglerTx, _ struct{}) (bool, error) { return true, win(tx) })
	session := must(playerkeep.OpenSession[angler](t.Context(), node.Keep, "p"))
	client := node.AsPlayer("p")
	client.Call("p", "commands/win", `{"key":"1"}`).OK()
	client.Call("p", "commands/win", `{"key":"2","args":{"wins":9}}`).Refused(400, "invalid_request").Has("/field", `"/args/wins"`)
	wantError(t, session.Update(t.Context(), win), nil)
	node.State("p").Has("/data/season/wins", "2")

	node.Call("p", "session", `{"holder":"remote"}`).OK()
	client.Call("p", "commands/win", `{"key":"3"}`).Refused(409, "session_held")
	client.Call("p", "commands/win", `{"key":"1"}`).Has("/duplicate", "true").Has("/result", "true")
}

func TestAMigrationThatIsNotIdempotentOpensNothing(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.Options{Keep: playerkeep.Options{Migrations: []playerkeep.Migration{func(data map[string]any) error {
		data["fish"] = append(data["fish"].([]any), "again")
		return nil
	}}}})
	_, err := playerkeep.OpenSession[angler](t.Context(), node.Keep, "p")
	wantError(t, err, playerkeep.ErrUnreadable)
	node.Call("p", "presence", "").Refused(404, "not_found")
}

func TestRewardsAndPreferencesAreReachable(t *testing.T) {
	bothWays(t, func(t *testing.T, node *apitest.Node, keep *playerkeep.Keep) {
		ctx, player := t.Context(), "../odd id"
		must(keep.Claim(ctx, player, "daily")).Granted.Give["coins"] = 1e6 // Must not reach the config.
		must(keep.Redeem(ctx, player, "welcome"))
		must(keep.Buy(ctx, player, "k", "worm_tin"))
		must(keep.GrantReceipt(ctx, player, playerkeep.Receipt{Receipt: "r", Product: "pearl_pouch"}))
		must(keep.Spend(ctx, player, "s", "worm", 1))
		wantError(t, keep.Append(ctx, player, playerkeep.Entry{Key: "m", At: time.Unix(86400, 0), XP: []playerkeep.XP{{Track: "angler", Amount: 3}}}), nil)
		wantError(t, keep.SetPreferences(ctx, player, map[string]any{"volume": 0.5, "subtitles": nil}), nil)
		wantError(t, keep.SetPreferences(ctx, player, map[string]any{"volume": 2}), playerkeep.ErrSchemaViolation)

		node.State(player).Has("/balances", `{"coins":320,"pearls":50,"worm":9}`)
		calendar, ledger := must(keep.Calendar(ctx, player, "daily")), must(keep.Ledger(ctx, player, playerkeep.LedgerQuery{Asset: "worm", Limit: 1}))
		if calendar.Rewards[0].Give["coins"] != 50 || calendar.Streak != 1 || len(ledger.Lines) != 1 || ledger.Lines[0].Total != 9 {
			t.Errorf("got %+v and %+v", calendar, ledger)
		}
		days, preferences := must(keep.XPByDay(ctx, player)), must(keep.Preferences(ctx, player))
		if days["1970-01-02"]["angler"] != 3 || preferences != `{"subtitles":false,"volume":0.5}` || len(must(keep.Offers(ctx, player))) != 3 {
			t.Errorf("got %v and %s", days, preferences)
		}
	})
}

func TestDialChecksTheKeyAndTheGeneration(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.Options{})
	_, wrongKey := playerkeep.Dial(t.Context(), node.URL, "wrong", playerkeep.DialOptions{})
	wantError(t, wrongKey, playerkeep.ErrUnauthorized)
	_, wrongGeneration := playerkeep.Dial(t.Context(), node.URL, apitest.ServerKey, playerkeep.DialOptions{Generation: "dev"})
	wantError(t, wrongGeneration, playerkeep.ErrGenerationMismatch)
}

func TestTheLibraryImportsNoDatabaseDriver(t *testing.T) {
	t.Parallel()
	imports := string(must(exec.Command("go", "list", "-deps", ".", "./server").Output()))
	for _, driver := range []string{"pebble", "pgx", "gocql"} {
		if strings.Contains(imports, driver) {
			t.Errorf("the library imports %s", driver)
		}
	}
}
