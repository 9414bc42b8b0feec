package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

const patchMark = `"type":"patch"`

// watched creates and follows a player. It returns a function that changes one number, and waits for
// both the reply and the patch.
func (r *rig) watched(ctx context.Context, player, profileKB int) (func() (patch []byte, err error), error) {
	if err := r.create(ctx, player, newProfile(player, profileKB)); err != nil {
		return nil, err
	}
	replica, err := r.follow(ctx, player)
	if err != nil {
		return nil, err
	}
	commit, err := r.caller(ctx, requests[change], player)
	return func() ([]byte, error) {
		if err := commit(); err != nil {
			return nil, err
		}
		return replica.expect(patchMark)
	}, err
}

func probePatchBytes(ctx context.Context, r *rig) (figures []figure, err error) {
	for player, kilobytes := range []int{2, 200} {
		changeOne, err := r.watched(ctx, player, kilobytes)
		if err != nil {
			return nil, err
		}
		patch, err := changeOne()
		if err != nil {
			return nil, err
		}
		// A frame's header is 2 bytes, and 4 above 125 bytes of payload.
		onWire := len(patch) + 2
		if len(patch) > 125 {
			onWire += 2
		}
		figures = append(figures, figure{fmt.Sprintf("patch for one number in %d KB", kilobytes), float64(onWire), "bytes", atMost(100)})
	}
	return figures, nil
}

func probeReplica(ctx context.Context, r *rig) ([]figure, error) {
	background, err := newLoad(ctx, r.settings, workload{action: grant}, r.node)
	if err != nil {
		return nil, err
	}
	player := r.Players
	changeOne, err := r.watched(ctx, player, 2)
	if err != nil {
		return nil, err
	}
	toReplica := func() error {
		_, err := changeOne()
		return err
	}
	commit, err := r.caller(ctx, requests[grant], player+1)
	if err != nil {
		return nil, err
	}
	idle, err := sample(r.Samples, toReplica, commit)
	if err != nil {
		return nil, err
	}
	peak, err := background.drive(ctx, r.turnLength(), 0, nil)
	if err != nil {
		return nil, err
	}

	var half turn
	var loading errgroup.Group
	stop := make(chan struct{})
	loading.Go(func() (err error) {
		half, err = background.drive(ctx, r.Timeout, peak.rate()/2, stop)
		return err
	})
	// Samples are spread out, so that they meet the server's pauses as often as players would.
	gap := r.Duration / time.Duration(r.Samples)
	pause := func() error {
		time.Sleep(gap)
		return nil
	}
	time.Sleep(r.turnLength() / 4)
	loaded, err := sample(r.Samples, toReplica, pause)
	close(stop)
	if err = errors.Join(err, loading.Wait()); err != nil {
		return nil, err
	}
	roundTrip, tail := percentile(idle[1], 50), percentile(loaded[0], 99)
	return []figure{
		timeFigure("commit round trip, idle, p50", roundTrip),
		timeFigure("commit to replica, idle, p50", percentile(idle[0], 50)),
		timeFigure("commit to replica, idle, p99", percentile(idle[0], 99)),
		timeFigure("commit to replica, half load, p50", percentile(loaded[0], 50)),
		timeFigure("commit to replica, half load, p90", percentile(loaded[0], 90)),
		timeFigure("commit to replica, half load, p99", tail),
		// It involves no server, so it shows the pauses of the machine itself.
		timeFigure("overrun of a sleep between them, p99", percentile(loaded[1], 99)-gap),
		{"commit to replica, half load, p99 / idle commit p50", ratio(tail, roundTrip), "round trips", under(5)},
		{"half load / peak", half.rate() / peak.rate(), "x", goal{}},
	}, errors.Join(background.checkAfterRestart(ctx), checkTotal(ctx, r.node, player, change, int64(2*r.Samples)))
}

func probeGift(ctx context.Context, r *rig) ([]figure, error) {
	const sender, recipient = 0, 1
	if err := errors.Join(r.repeat(ctx, grant, sender, r.Samples), r.create(ctx, recipient, newProfile(recipient, 2))); err != nil {
		return nil, err
	}
	replica, err := r.follow(ctx, recipient)
	if err != nil {
		return nil, err
	}
	gift := requests[grant]
	gift.afterKey = `","ops":[{"op":"send","to":"` + playerID(recipient) + `","give":{"coins":1}}]}`
	send, err := r.caller(ctx, gift, sender)
	if err != nil {
		return nil, err
	}
	figures, err := r.inRoundTrips(ctx, "gift to an online recipient", goal{}, func() error {
		if err := send(); err != nil {
			return err
		}
		_, err := replica.expect("/balances/coins")
		return err
	})
	if err != nil {
		return nil, err
	}
	return figures, errors.Join(r.restart(ctx), checkTotal(ctx, r.node, sender, grant, 0), checkTotal(ctx, r.node, recipient, grant, int64(r.Samples)))
}

func probeIdleSockets(ctx context.Context, r *rig) ([]figure, error) {
	players := *r.settings
	players.Players = r.Sockets
	l, err := newLoad(ctx, &players, workload{}, r.node)
	if err != nil {
		return nil, err
	}
	// The players are loaded first, into a fresh process that has little freed memory to reuse.
	if err := l.checkAfterRestart(ctx); err != nil {
		return nil, err
	}
	return socketMemory(ctx, r.pid(), r.Sockets, func(player int) error {
		_, err := r.follow(ctx, player)
		return err
	})
}

const socketFigure = "resident memory for an idle socket"

func socketMemory(ctx context.Context, pid, sockets int, open func(player int) error) ([]figure, error) {
	before, err := settledUsage(pid)
	if err != nil {
		return nil, err
	}
	if err := inParallel(ctx, sockets, func(_ context.Context, player int) error { return open(player) }); err != nil {
		return nil, err
	}
	after, err := settledUsage(pid)
	each := (float64(after.resident) - float64(before.resident)) / float64(sockets) / 1024
	return []figure{{Name: socketFigure, Value: each, Unit: "KiB"}}, err
}
