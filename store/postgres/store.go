// Package postgres keeps a store in PostgreSQL 14 or later, in the schema "playerkeep".
//
// A call is one round trip, and leaves no state in its session, so the same URL form works on a direct
// connection and behind a pooler in transaction mode.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/playerkeep/playerkeep/store"
)

const (
	writers = 2
	// A transaction costs the server about as much as fifteen appends in it.
	groupSize             = 64
	defaultConnections    = 16
	defaultConnectTimeout = 5 * time.Second
	// The pool tests an idle connection before use. By default it would spend a call's whole time on one
	// that a firewall or a failover has silently cut.
	defaultPingTimeout = time.Second
)

// Store is a [store.Store] on one PostgreSQL database, which any number of processes may share.
type Store struct {
	pool *pgxpool.Pool
	// endReads stops the shared reads, which outlive their callers.
	endReads context.CancelFunc

	heads, loads, bases *sharedRead[string]
	histories           *sharedRead[historyQuestion]
	keys                *sharedRead[keysQuestion]
	lists               *sharedRead[listQuestion]
}

var _ store.Store = (*Store)(nil)

// Open connects to the database at a postgres:// URL, and creates or upgrades the schema. It refuses a
// standby, a server that does not sync its disk, and a newer schema. A nil logger is [slog.Default].
func Open(ctx context.Context, url string, logger *slog.Logger) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	if err := upgradeSchema(ctx, pool, cmp.Or(logger, slog.Default())); err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening the PostgreSQL store: %w", classify(err))
	}
	lifetime, endReads := context.WithCancel(context.Background())
	s := &Store{pool: pool, endReads: endReads}
	s.heads = newSharedRead(lifetime, s, 4096, readHeads)
	s.keys = newSharedRead(lifetime, s, 4096, readKeys)
	s.lists = newSharedRead(lifetime, s, 1024, readRecords)
	s.loads = newSharedRead(lifetime, s, 64, readLogs)
	s.bases = newSharedRead(lifetime, s, 64, readBases, requirePrimary)
	s.histories = newSharedRead(lifetime, s, 16, readHistories, requirePrimary)
	return s, nil
}

// An @ anywhere but at the end of the credentials means that a piece of the password would be taken for
// a host or a database, and shown in errors.
var misplacedAt = regexp.MustCompile(`://.*[@/?#].*@`)

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if misplacedAt.MatchString(url) {
		return nil, errors.New("the PostgreSQL URL has a misplaced @: percent-encode any @, /, ? or # in its password and parameters")
	} else if err != nil {
		// The driver's message quotes the URL, and cannot always find the password in a broken one.
		return nil, errors.New("the PostgreSQL URL is not valid: check its port, its parameters, the files they name, " +
			"and that the password is percent-encoded")
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = defaultConnections
	}
	config.PingTimeout = cmp.Or(config.PingTimeout, defaultPingTimeout)
	connection := config.ConnConfig
	connection.DefaultQueryExecMode = pgx.QueryExecModeExec
	connection.ConnectTimeout = cmp.Or(connection.ConnectTimeout, defaultConnectTimeout)
	connection.RuntimeParams["application_name"] = cmp.Or(connection.RuntimeParams["application_name"], "playerkeep")
	connection.ValidateConnect = checkServer
	return config, nil
}

// checkServer runs for every connection. When it fails, the driver tries the URL's next host.
func checkServer(ctx context.Context, conn *pgconn.PgConn) error {
	const objection = `SELECT CASE
		WHEN current_setting('server_version_num')::integer < 140000 THEN 'the server is older than PostgreSQL 14'
		WHEN pg_is_in_recovery() THEN 'the server is a read-only standby: connect to the primary'
		WHEN current_setting('transaction_read_only')::boolean THEN 'the database is read-only: turn default_transaction_read_only off'
		WHEN NOT current_setting('fsync')::boolean THEN 'the server has fsync off, and could lose acknowledged writes: turn it on'
	END`
	result := conn.ExecParams(ctx, objection, nil, nil, nil, nil).Read()
	if result.Err == nil && result.Rows[0][0] != nil {
		return errors.New(string(result.Rows[0][0]))
	}
	return result.Err
}

// Traits implements [store.Store].
func (s *Store) Traits() store.Traits {
	return store.Traits{Shared: true, Writers: writers, GroupSize: groupSize}
}

// Close implements [store.Store].
func (s *Store) Close() error {
	s.endReads()
	s.pool.Close()
	return nil
}
