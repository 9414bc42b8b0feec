package playerkeep

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/wake"
)

// messageRetry is how long a message whose handler failed is left alone.
const messageRetry = 30 * time.Second

// Messages yields a player's waiting messages, oldest first. A transaction consumes or declines them.
func (k *Keep) Messages(ctx context.Context, player string) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		for after := ""; ; {
			page, err := callForCopy[api.Messages](ctx, k, player, &api.ListMessages{After: after})
			if err != nil {
				yield(Message{}, err)
				return
			}
			for _, message := range page.Messages {
				if !yield(message, nil) {
					return
				}
			}
			if after = page.Next; after == "" {
				return
			}
		}
	}
}

func (s *Session[T]) noticeMail() { wake.Signal(s.mail) }

func (s *Session[T]) handleMessages() {
	failed := map[string]bool{}
	var retry <-chan time.Time
	for {
		select {
		case <-s.life.Done():
			return
		case <-s.mail:
		case <-retry:
			retry = nil
			clear(failed)
		}
		if !s.offerMessages(failed) && retry == nil {
			retry = time.After(messageRetry)
		}
	}
}

// offerMessages reports whether none is left that needs another try.
func (s *Session[T]) offerMessages(failed map[string]bool) bool {
	for message, err := range s.keep.Messages(s.life, s.player) {
		if err != nil {
			return false
		}
		if failed[message.ID] {
			continue
		}
		err = s.Update(s.life, recovering(func(tx *Tx[T]) error {
			err := s.options.OnMessage(tx, message)
			if !tx.settles(message.ID) {
				// First, so that the handler can spend what the message brings.
				tx.ops = append([]api.Op{{Op: api.OpConsume, Message: message.ID}}, tx.ops...)
			}
			return err
		}))
		if err != nil && !errors.Is(err, ErrMessageGone) && s.life.Err() == nil {
			failed[message.ID] = true
			s.keep.logger.Warn("a message stays queued", "player", s.player, "message", message.ID, "error", err)
		}
	}
	return len(failed) == 0
}
