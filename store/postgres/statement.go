package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/playerkeep/playerkeep/store"
)

// A statement is sent unnamed, with its types stated. That takes no prepared statement and no extra
// round trip, and unlike the driver's own such mode it keeps bytes binary in both directions.
type statement struct {
	sql       string
	arguments []any
}

func sql(text string, arguments ...any) statement { return statement{text, arguments} }

// call selects from one of the schema's functions.
func call(function string, arguments ...any) statement {
	places := make([]string, len(arguments))
	for i := range places {
		places[i] = "$" + strconv.Itoa(i+1)
	}
	return sql("SELECT * FROM playerkeep."+function+"("+strings.Join(places, ",")+")", arguments...)
}

var allBinary = []int16{pgtype.BinaryFormatCode}

func (s statement) addTo(batch *pgconn.Batch, types *pgtype.Map) (err error) {
	values, oids := make([][]byte, len(s.arguments)), make([]uint32, len(s.arguments))
	for i, argument := range s.arguments {
		oids[i] = typeOf(argument)
		if values[i], err = types.Encode(oids[i], pgtype.BinaryFormatCode, argument, []byte{}); err != nil {
			return err
		}
	}
	batch.ExecParams(s.sql, values, oids, allBinary, allBinary)
	return nil
}

func typeOf(argument any) uint32 {
	switch argument.(type) {
	case int64:
		return pgtype.Int8OID
	case []byte:
		return pgtype.ByteaOID
	case []int64:
		return pgtype.Int8ArrayOID
	case [][]byte:
		return pgtype.ByteaArrayOID
	case []bool:
		return pgtype.BoolArrayOID
	case []pgtype.UUID:
		return pgtype.UUIDArrayOID
	}
	panic(fmt.Sprintf("no PostgreSQL type for %T", argument))
}

// bigint fits a commit's number to the column. No log is long enough to reach the cap.
func bigint(seq uint64) int64 { return int64(min(seq, math.MaxInt64)) }

// notNull keeps empty data from being sent as NULL.
func notNull(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}

// row holds binary values, nil for NULL.
type row [][]byte

func (r row) number(column int) uint64 { return binary.BigEndian.Uint64(r[column]) }
func (r row) flag(column int) bool     { return r[column][0] != 0 }

// stream runs statements in one round trip, and passes visit the rows, which it may keep.
func (s *Store) stream(ctx context.Context, visit func(row) error, statements ...statement) error {
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pooled.Release()
	conn := pooled.Conn().PgConn()
	var batch pgconn.Batch
	for _, next := range statements {
		if err := next.addTo(&batch, pooled.Conn().TypeMap()); err != nil {
			return err
		}
	}
	results := conn.ExecBatch(ctx, &batch)
	for results.NextResult() {
		reader := results.ResultReader()
		for reader.NextRow() {
			if fields := reader.FieldDescriptions(); fields[0].DataTypeOID == voidOID {
				continue
			}
			values := slices.Clone(reader.Values())
			for i := range values {
				values[i] = bytes.Clone(values[i])
			}
			if err := visit(values); err != nil {
				_ = conn.Close(ctx) // Cheaper than reading the rest.
				return err
			}
		}
		_, _ = reader.Close() // Closing results reports its error.
	}
	if err = results.Close(); err != nil && (conn.IsClosed() && ctx.Err() == nil || failedWith(err, readOnly)) {
		// After a restart or a failover the other connections are no good either.
		s.pool.Reset()
	}
	return classify(err)
}

func (s *Store) query(ctx context.Context, statements ...statement) (rows []row, err error) {
	err = s.stream(ctx, func(r row) error {
		rows = append(rows, r)
		return nil
	}, statements...)
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// page runs a query with ORDER BY and LIMIT along its index. While a table's statistics lag, as they do after
// an import and always on a queue, the planner would rather sort all that follows, for every page.
func (s *Store) page(ctx context.Context, query statement) ([]row, error) {
	return s.query(ctx, sql("BEGIN READ ONLY"), requirePrimary, sql("SET LOCAL enable_sort = off"), sql("SET LOCAL jit = off"), query, sql("COMMIT"))
}

// write runs statements in a durable transaction. Its COMMIT travels with them, so that locks are not
// held while a slow or frozen node takes its turn.
func (s *Store) write(ctx context.Context, statements ...statement) ([]row, error) {
	begin := []statement{sql("BEGIN ISOLATION LEVEL READ COMMITTED"), sql("SELECT playerkeep.commit_durably()")}
	return s.query(ctx, slices.Concat(begin, statements, []statement{sql("COMMIT")})...)
}

const voidOID = 2278

// SQLSTATE codes.
const (
	readOnly       = "25006"
	diskFull       = "53100"
	dataCorrupted  = "XX001"
	indexCorrupted = "XX002"
)

// failedWith is true only of an ERROR, which is a rollback. After a FATAL or a PANIC the outcome is unknown.
func failedWith(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.SeverityUnlocalized == "ERROR" && slices.Contains(codes, failure.Code)
}

func classify(err error) error {
	switch {
	case failedWith(err, diskFull):
		return fmt.Errorf("%w: %w", store.ErrFull, err)
	case failedWith(err, dataCorrupted, indexCorrupted):
		return fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	return err
}
