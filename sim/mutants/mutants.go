package main

// mutant is one deliberate fault: in file, the text old, which must occur once, becomes broken.
type mutant struct {
	name, file, old, broken string
	// test is the arguments of go test, and caughtBy a pattern that its failure must match.
	test     []string
	caughtBy string
}

var simulator = []string{"./sim", "-ops", "200000"}

var mutants = []mutant{
	{
		name: "the fence accepts any session's id", file: "internal/engine/session.go",
		old: "current == nil || current.ID != sessionID", broken: "current == nil",
		test: simulator, caughtBy: `check "(fenced|order|once)" failed.*(session|flush)`,
	},
	{
		name: "a commit's key is not stored", file: "internal/engine/keys.go",
		old: "s.useKey(hash, request)\n", broken: "\n",
		test: simulator, caughtBy: `check "(once|order)" failed`,
	},
	{
		name: "the engine replies before its append is durable", file: "internal/batch/batch.go",
		old: "for i, result := range g.run(next.items) {", broken: "go g.run(next.items)\nfor i, result := range make([]Result, len(next.items)) {",
		test: simulator, caughtBy: `check "durable" failed`,
	},
	{
		name: "Pebble does not sync", file: "store/pebble/write.go",
		old: "Commit(pebble.Sync)", broken: "Commit(pebble.NoSync)",
		test: []string{"./store/pebble", "-run", "^TestPowerLossLosesNothingAcknowledged$"}, caughtBy: `--- FAIL: TestPowerLoss.*\n.*`,
	},
	{
		name: "the roll-up forgets which entries it consumed", file: "internal/engine/tail.go",
		old: "s.useKey(l.hash, l.fingerprint())\n", broken: "\n",
		test: simulator, caughtBy: `check "once" failed`,
	},
	{
		name: "the roll-up goes by time, and takes old entries for counted", file: "internal/engine/tail.go",
		old: "if uses[i].Seq != 0 {", broken: "if uses[i].Seq != 0 || s.Now.Sub(time.UnixMilli(l.entry.AtMS)) > 72*time.Hour {",
		test: simulator, caughtBy: `check "(order|transit)" failed.* entry `,
	},
	{
		// Nothing shows until a node goes down between the debit and the posting.
		name: "a gift is posted after its debit, not queued with it", file: "internal/engine/commit.go",
		old: "return s.Send(op, s.draft.Reason)",
		broken: `if err := s.Send(op, s.draft.Reason); err != nil {
			return err
		}
		queued, _ := s.Outbox(1 << 20)
		gift := queued[len(queued)-1]
		s.onceDurable(func() { s.turn.spawn(func() { s.turn.postAll([]journal.Outgoing{gift.Value}, false) }) })
		return s.Settle(gift.ID)`,
		test: simulator, caughtBy: `check "transit" failed.*never arrived`,
	},
	{
		name: "a client's patches keep private paths", file: "internal/engine/follow.go",
		old: "Config: t.config.Config, Client: true", broken: "Config: t.config.Config",
		test: simulator, caughtBy: `check "replica" failed`,
	},
	{
		name: "an unreadable player is taken for a new one", file: "internal/engine/player.go",
		old:    "commit, err := journal.Skim(stored)\n",
		broken: "commit, err := journal.Skim(stored)\nif err != nil {\nloaded.State, _ = journal.Restore(store.Snapshot{})\nloaded.Seq = stored.Seq\ncontinue\n}\n",
		test:   simulator, caughtBy: `check "(unreadable|order|conserved)" failed`,
	},
}
