package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/gomodule/redigo/redis"
)

// redisWorkloads has grant-batch as a pipeline.
var redisWorkloads = []string{"grant", "grant-batch"}

// redisGrant takes a player's keys, balance and ledger.
const redisGrant = `
if redis.call('SADD', KEYS[1], ARGV[1]) == 0 then return 0 end
local balance = redis.call('INCR', KEYS[2])
redis.call('RPUSH', KEYS[3], ARGV[1] .. ' coins 1 ' .. balance)
return 1`

// redisPeer is one set of players on a Redis that someone else runs.
type redisPeer struct {
	address, script string
	process         int
	control         redis.Conn
	// names has each player's KEYS, made once to keep the load generator cheap.
	names [][3]any
}

func (b *bench) startRedis(ctx context.Context, _ system) (target, error) {
	// It outlives ctx, to delete the keys.
	control, err := redis.DialContext(ctx, "tcp", b.Redis.String(), redis.DialReadTimeout(b.Timeout), redis.DialWriteTimeout(b.Timeout))
	if err != nil {
		return nil, err
	}
	r := &redisPeer{address: b.Redis.String(), process: listenerOn(uint32(b.Redis.Port())), control: control}
	config, err := redis.StringMap(control.Do("CONFIG", "GET", "append*"))
	if err == nil && (config["appendonly"] != "yes" || config["appendfsync"] != "always") {
		err = errors.New("it must sync before it replies: set appendonly yes and appendfsync always")
	}
	if err == nil {
		r.script, err = redis.String(control.Do("SCRIPT", "LOAD", redisGrant))
	}
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}
	return r, nil
}

func (r *redisPeer) pid() int { return r.process }

func (r *redisPeer) populate(_ context.Context, players, _ int) error { //nolint:unparam // It is a keeper.
	game := newGameName()
	for player := range players {
		prefix := game + ":" + strconv.Itoa(player)
		r.names = append(r.names, [3]any{prefix + ":keys", prefix + ":coins", prefix + ":ledger"})
	}
	return nil
}

func (r *redisPeer) totals(context.Context, int, action) ([]int64, error) {
	var balances []any
	for _, names := range r.names {
		balances = append(balances, names[1])
	}
	return redis.Int64s(r.control.Do("MGET", balances...))
}

func (r *redisPeer) close() {
	for _, names := range r.names {
		_ = r.control.Send("DEL", names[:]...)
	}
	_, _ = r.control.Do("")
	_ = r.control.Close()
}

func (r *redisPeer) connect(ctx context.Context, _ workload) (worker, error) {
	opened, err := dialUntil(ctx, r.address)
	return &redisWorker{conn: redis.NewConn(opened, 0, 0), names: r.names, keys: newKeys(), args: []any{r.script, "3", nil, nil, nil, nil}}, err
}

type redisWorker struct {
	conn  redis.Conn
	names [][3]any
	keys  *keys
	key   []byte
	args  []any
}

func (w *redisWorker) do(players []int) error {
	for _, player := range players {
		w.key = w.keys.appendNext(w.key[:0])
		copy(w.args[2:], w.names[player][:])
		w.args[5] = w.key
		if err := w.conn.Send("EVALSHA", w.args...); err != nil {
			return err
		}
	}
	if err := w.conn.Flush(); err != nil {
		return err
	}
	for range players {
		applied, err := redis.Bool(w.conn.Receive())
		if err != nil {
			return err
		}
		if !applied {
			return fmt.Errorf("a new key was taken for a repeat, near %s", w.key)
		}
	}
	return nil
}

func (w *redisWorker) close() { _ = w.conn.Close() }
