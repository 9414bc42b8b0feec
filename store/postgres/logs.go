package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/playerkeep/playerkeep/store"
)

var requirePrimary = sql("SELECT playerkeep.require_primary()")

func asBytes(names []string) [][]byte {
	converted := make([][]byte, len(names))
	for i, name := range names {
		converted[i] = []byte(name)
	}
	return converted
}

func readHeads(logs []string) statement { return call("read_heads", asBytes(logs)) }

// Head implements [store.Logs].
func (s *Store) Head(ctx context.Context, log string) (uint64, error) {
	rows, err := s.heads.ask(ctx, log, 1)
	if err != nil {
		return 0, err
	}
	return rows[0].number(0), nil
}

func readLogs(logs []string) statement { return call("read_logs", asBytes(logs)) }

// Load implements [store.Logs].
func (s *Store) Load(ctx context.Context, log string) (store.Snapshot, []store.Commit, error) {
	rows, err := s.loads.ask(ctx, log, 1)
	if err != nil || len(rows) == 0 {
		return store.Snapshot{}, nil, err
	}
	head, snapshot := rows[0].number(0), store.Snapshot{Seq: rows[0].number(1), Data: rows[0][2]}
	commits := make([]store.Commit, len(rows)-1)
	for i, r := range rows[1:] {
		commits[i] = store.Commit{Seq: r.number(1), Data: r[2]}
	}
	if snapshot.Seq+uint64(len(commits)) != head || rows[len(rows)-1].number(1) != head {
		return store.Snapshot{}, nil, fmt.Errorf("%w: %d commits lie between the snapshot at %d and the head at %d",
			store.ErrDamaged, len(commits), snapshot.Seq, head)
	}
	return snapshot, commits, nil
}

type keysQuestion struct {
	log    string
	hashes []store.Hash
}

func readKeys(questions []keysQuestion) statement {
	var names [][]byte
	var places []int64
	var hashes []pgtype.UUID
	for i, question := range questions {
		names = append(names, []byte(question.log))
		for _, hash := range question.hashes {
			places, hashes = append(places, int64(i+1)), append(hashes, pgtype.UUID{Bytes: hash, Valid: true})
		}
	}
	return call("read_keys", names, places, hashes)
}

// Keys implements [store.Logs].
func (s *Store) Keys(ctx context.Context, log string, hashes []store.Hash) ([][]byte, error) {
	// A copy, since the read can outlive a caller who gives up.
	rows, err := s.keys.ask(ctx, keysQuestion{log, slices.Clone(hashes)}, len(hashes))
	if err != nil {
		return nil, err
	}
	values := make([][]byte, len(rows))
	for i, r := range rows {
		values[i] = r[0]
	}
	return values, nil
}

type historyQuestion struct {
	log         string
	first, last uint64
}

func readHistories(questions []historyQuestion) statement {
	var names [][]byte
	var firsts, lasts []int64
	for _, q := range questions {
		names, firsts, lasts = append(names, []byte(q.log)), append(firsts, bigint(q.first)), append(lasts, bigint(q.last))
	}
	// The inner ORDER BY keeps the planner from making this a join over the whole table.
	return sql(`SELECT place, seq, data
		FROM unnest($1, $2, $3) WITH ORDINALITY asked (log_name, first, last, place), LATERAL (
			SELECT seq, data FROM playerkeep.commits
			WHERE log = (SELECT id FROM playerkeep.logs WHERE name = log_name) AND seq BETWEEN first AND last ORDER BY seq
		) found ORDER BY place, seq`, names, firsts, lasts)
}

// History implements [store.Logs].
func (s *Store) History(ctx context.Context, log string, first, last uint64) ([]store.Commit, error) {
	rows, err := s.histories.ask(ctx, historyQuestion{log, first, last}, 1)
	var commits []store.Commit
	for _, r := range rows {
		commits = append(commits, store.Commit{Seq: r.number(0), Data: r[1]})
	}
	return commits, err
}

func readBases(logs []string) statement {
	return sql(`SELECT place, seq, data FROM unnest($1) WITH ORDINALITY asked (log_name, place), LATERAL (
		SELECT seq, data FROM playerkeep.snapshots
		WHERE log = (SELECT id FROM playerkeep.logs WHERE name = log_name) AND is_base LIMIT 1) found`, asBytes(logs))
}

// Base implements [store.Logs].
func (s *Store) Base(ctx context.Context, log string) (store.Snapshot, error) {
	rows, err := s.bases.ask(ctx, log, 1)
	if len(rows) == 0 {
		return store.Snapshot{}, err
	}
	return store.Snapshot{Seq: rows[0].number(0), Data: rows[0][1]}, nil
}

// Trim implements [store.Logs].
func (s *Store) Trim(ctx context.Context, log string, base store.Snapshot) error {
	_, err := s.write(ctx, call("trim_log", []byte(log), bigint(base.Seq), notNull(base.Data)))
	return err
}

const selectNames = "SELECT name FROM playerkeep.logs WHERE name BETWEEN $1 AND $2 ORDER BY name LIMIT $3"

// Names implements [store.Logs].
func (s *Store) Names(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	first, last := nameRange(prefix, after)
	rows, err := s.page(ctx, sql(selectNames, first, last, int64(max(limit, 0))))
	var names []string
	for _, r := range rows {
		names = append(names, string(r[0]))
	}
	return names, err
}

// nameRange bounds, inclusively, the names that start with prefix and sort after the name after.
func nameRange(prefix, after string) (first, last []byte) {
	return []byte(max(prefix, after+"\x00")), []byte(prefix + strings.Repeat("\xff", store.MaxNameBytes))
}
