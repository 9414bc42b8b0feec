package main

import (
	"context"
	"errors"
	"net"
	"time"
)

var errTooSlow = errors.New("it did not finish in time: the server is silent, or --timeout is too short")

// lifeline is the context of one server and all connections to it. Cutting it kills the server and
// closes them, which ends every wait without a deadline on each request.
type lifeline struct {
	context.Context
	cut context.CancelCauseFunc
}

func newLifeline(ctx context.Context) lifeline {
	ctx, cut := context.WithCancelCause(ctx)
	return lifeline{ctx, cut}
}

// within cuts the line if a step takes longer than limit.
func (l lifeline) within(limit time.Duration, step func(context.Context) error) error {
	timer := time.AfterFunc(limit, func() { l.cut(errTooSlow) })
	err := step(l)
	if !timer.Stop() {
		return errTooSlow
	}
	return err
}

// dialUntil opens a connection that is closed when ctx ends.
func dialUntil(ctx context.Context, address string) (net.Conn, error) {
	opened, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = opened.Close() })
	}
	return opened, err
}
