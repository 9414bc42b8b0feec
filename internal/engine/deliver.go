package engine

import (
	"math/rand/v2"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/rules"
)

// deliver sends a player's deliveries in order, until none is left or the first is parked. It runs apart
// from the relay, so that a slow webhook holds up no gift.
func (e *Engine) deliver(log string, recovering bool) {
	var taken []string
	for trying, failures := "", 0; ; {
		// Read before every try, since another node may have sent or parked it meanwhile.
		var next []rules.Queued[api.Delivery]
		_, running := e.persist(func() error {
			return e.work(log, &task{run: func(s *step) (_ any, err error) {
				next, err = s.nextDelivery(taken)
				return nil, err
			}})
		})
		if !running || len(next) == 0 {
			return
		}
		if taken = nil; next[0].ID != trying {
			trying, failures = next[0].ID, 0
		}
		err := e.send(log, next[0].Value, recovering || failures > 0)
		if err == nil {
			taken = []string{trying}
			continue
		}
		if e.life.Err() != nil {
			return
		}
		failures++
		if policy := e.Config().Delivery; failures >= policy.Attempts {
			e.park(log, next[0], err.Error())
			failures, recovering = 0, true
		} else if !e.sleep(backoff(policy, failures)) {
			return
		}
	}
}

func backoff(policy config.Delivery, failures int) time.Duration {
	wait := policy.Backoff
	for doubled := 1; doubled < failures && wait < policy.MaxBackoff; doubled++ {
		wait *= 2
	}
	wait = min(wait, policy.MaxBackoff)
	// Jitter, so that a webhook that comes back is not met by every player at once.
	return wait - rand.N(wait/4+1)
}

// nextDelivery returns at most one. When it returns none, the player has no deliverer any more.
func (s *step) nextDelivery(taken []string) ([]rules.Queued[api.Delivery], error) {
	next, err := settleThen(s, taken, s.Deliveries, 1)
	parked := len(next) > 0 && next[0].Value.Parked != "" && s.Config.Delivery.Webhook != ""
	if err != nil || len(next) > 0 && !parked {
		return next, err
	}
	s.onceDurable(func() {
		s.turn.player.delivering = false
		if parked {
			s.turn.player.parkedUnder = s.turn.config.revision
		}
	})
	return nil, nil
}

// send makes one try, to the webhook if the config has one and otherwise to the player's inbox.
func (e *Engine) send(log string, delivery api.Delivery, recovering bool) error {
	delivery.Player, delivery.Parked = e.namespace.id(log), ""
	delivery.Game, delivery.Generation = e.namespace.parts()
	address := e.Config().Delivery.Webhook
	if address == "" {
		if !e.postAll([]journal.Outgoing{messageFor(delivery)}, recovering) {
			return e.life.Err()
		}
		return nil
	}
	err := e.webhook.post(e.life, address, delivery)
	if err == nil && recovering {
		e.Diagnostics.Record(diagnostics.Event{
			Kind: diagnostics.DeliveryRecovered, Player: delivery.Player, Call: "webhook", Transaction: delivery.Transaction,
		})
	}
	return err
}

// messageFor turns a delivery into a message, which the session holder consumes with its own writes.
func messageFor(delivery api.Delivery) journal.Outgoing {
	return journal.Outgoing{To: delivery.Player, Entry: journal.Entry{
		Scope: journal.RuleKeys, Key: delivery.Transaction, AtMS: delivery.At.UnixMilli(),
		Cause: delivery.Cause, Body: delivery.Deliver, Transaction: delivery.Transaction,
	}}
}

// park leaves alone a delivery that another node has sent or parked.
func (e *Engine) park(log string, failed rules.Queued[api.Delivery], reason string) {
	e.persist(func() error {
		return e.work(log, &task{run: func(s *step) (any, error) {
			first, err := s.Deliveries(1)
			if err != nil || len(first) == 0 || first[0].ID != failed.ID || first[0].Value.Parked != "" {
				return nil, err
			}
			if err := s.Park(failed.ID, reason); err != nil {
				return nil, err
			}
			s.onceDurable(func() {
				e.webhook.parked.Add(1)
				e.Diagnostics.Record(diagnostics.Event{
					Kind: diagnostics.DeliveryParked, Player: s.Player, Call: "webhook", Transaction: failed.Value.Transaction, Detail: reason,
				})
			})
			return s.seal("park")
		}})
	})
}

func (e *Engine) retryDeliveries(*Job, *api.RetryDeliveries) (*task, error) {
	return &task{run: func(s *step) (any, error) {
		first, err := s.Deliveries(1)
		if err != nil || len(first) == 0 || first[0].Value.Parked == "" {
			return &api.Retried{}, err
		}
		if err := s.Park(first[0].ID, ""); err != nil {
			return nil, err
		}
		s.onceDurable(func() { s.turn.player.parkedUnder, s.turn.player.inherited = 0, true })
		_, err = s.seal("retry")
		return &api.Retried{Retried: true}, err
	}}, nil
}
