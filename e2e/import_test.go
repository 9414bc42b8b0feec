package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
	"github.com/playerkeep/playerkeep/internal/document"
)

func TestImportADump(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../docs/import.md")
	if err != nil {
		t.Fatal(err)
	}
	example := func(language string) string {
		return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(guide)[1])
	}
	const key = "import-test-server-key"
	shell := binary.NewShell(t, "PLAYERKEEP_SERVER_KEY="+key)
	shell.Write("game.yaml", example("yaml"))
	server := shell.Serve("--config", "game.yaml")
	run := func(args ...string) binary.Result {
		return shell.Run(append([]string{"import", "profilestore", "--server", server.URL}, args...)...)
	}
	expect := func(result binary.Result, code int, texts ...string) {
		t.Helper()
		for _, text := range texts {
			if result.Code != code || !strings.Contains(result.Stdout, text) {
				t.Fatalf("want exit %d and %q, got %d:\n%.2000s\n%s", code, text, result.Code, result.Stdout, result.Stderr)
			}
		}
	}

	shell.Write("empty.jsonl", "\n")
	expect(run("empty.jsonl"), 1, "0 imported")

	shell.Write("guide.jsonl", example("jsonl"))
	expect(run("guide.jsonl", "--dry-run"), 0, "2 imported, 0 already here", "nothing was written")
	expect(run("guide.jsonl"), 0, "2 imported, 0 already here")
	expect(run("guide.jsonl", "--json"), 0, `"exists": 2`, `"line": 2`)

	line := func(id int, data, meta string) string {
		return fmt.Sprintf(`{"key":"Player_%d","value":{"Data":{%s},"MetaData":{%s},"GlobalUpdates":[0,[]]}}`+"\r\n", id, data, meta)
	}
	var dump strings.Builder
	dump.WriteString("\ufeff" + line(1, `"Coins":-1`, "") + "\r\n{oops\r\n" + `{"key":"Guild_1","value":{}}` + "\r\n" + `{"id":"2","value":{"Coins":5}}` + "\r\n")
	dump.WriteString(line(3, "", fmt.Sprintf(`"ActiveSession":[1,"job"],"LastUpdate":%d`, time.Now().Unix())))
	for id := 4; id < 7; id++ {
		dump.WriteString(line(id, `"Coins":4,"Text":"`+strings.Repeat("x", 4<<20)+`"`, ""))
	}
	for id := 1000; id < 2001; id++ {
		dump.WriteString(line(id, fmt.Sprint(`"Coins":`, id), ""))
	}
	shell.Write("dump.jsonl", dump.String())
	expect(run("dump.jsonl"), 1, "1005 imported, 0 already here, 1 still playing, 3 failed.",
		`line 1: "Player_1": imported: "/Coins" stays in data`, `line 3: "": failed`, `line 4: "Guild_1": failed`,
		`line 5: "2": failed: invalid_request`, `line 6: "Player_3": still_playing`)

	for player, coins := range map[string]document.Value{"156": "250", "6": "4", "2000": "2000"} {
		state, err := client.Call[api.EncodedState](t.Context(), server.Client(key), player, &api.Read{})
		if err != nil {
			t.Fatal(err)
		}
		if got := state.Value.Member("balances").Member("coins"); got != coins {
			t.Errorf("player %s has %s coins, want %s", player, got, coins)
		}
	}
}
