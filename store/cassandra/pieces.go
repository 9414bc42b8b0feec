package cassandra

import (
	"encoding/binary"
	"errors"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// between selects a place's records whose ids lie between two bounds, neither included.
const between = inPlace + ` AND id > ? AND id < ?`

// readPiece reads the records between two ids, and keeps nothing if it fails.
type readPiece func(after, before string) (enough bool, err error)

// inPieces reads a place's records after an id, in order. Cassandra fails a read that meets too many
// tombstones, so a stretch of time that fails is read as two halves. Deleting by range would spare the
// tombstones, but would also take entries that have yet to arrive.
func (p place) inPieces(after string, read readPiece) (enough bool, err error) {
	if !p.shelf.IsQueue() {
		return read(after, string(prefixEnd("")))
	}
	return read.halving(after, string(prefixEnd("")), binary.BigEndian.Uint64([]byte(p.period)), uint64(periodLength(p.shelf).Microseconds()))
}

func (read readPiece) halving(after, before string, startMicros, micros uint64) (enough bool, err error) {
	if after >= before {
		return false, nil
	}
	enough, err = read(after, before)
	// The protocol's version 4 gives no reason. Any other ends at the first microsecond that fails.
	if _, failed := errors.AsType[*gocql.RequestErrReadFailure](err); !failed || micros == 1 {
		return enough, err
	}
	half := micros / 2
	middle := string(binary.BigEndian.AppendUint64(nil, startMicros+half))
	if enough, err = read.halving(after, middle, startMicros, half); enough || err != nil {
		return enough, err
	}
	return read.halving(max(after, middle), before, startMicros+half, micros-half)
}
