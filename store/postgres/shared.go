package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/playerkeep/playerkeep/internal/batch"
)

const (
	readers = 2
	// maxReadTime keeps a dead connection from holding up the reads behind it for good.
	maxReadTime = time.Minute
)

// sharedRead answers concurrent questions of one kind with one statement. A question joins only a
// statement that has not been sent, so its answer is never older than the question.
type sharedRead[Question any] struct {
	group *batch.Group[asking[Question], answer]
}

type asking[Question any] struct {
	question Question
	deadline time.Time
}

type answer struct {
	rows []row
	err  error
}

// newSharedRead takes a function that makes the statement for up to limit questions. The statement's
// rows start with the place of their question, counted from 1. The guards run before it.
func newSharedRead[Question any](lifetime context.Context, s *Store, limit int, read func([]Question) statement, guards ...statement) *sharedRead[Question] {
	run := func(waiting []asking[Question]) []answer {
		questions := make([]Question, len(waiting))
		var latest time.Time
		for i, w := range waiting {
			if questions[i] = w.question; w.deadline.After(latest) {
				latest = w.deadline
			}
		}
		ctx, cancel := context.WithDeadline(lifetime, latest)
		defer cancel()
		answers := make([]answer, len(waiting))
		err := s.stream(ctx, func(r row) error {
			to := &answers[r.number(0)-1]
			to.rows = append(to.rows, r[1:])
			return nil
		}, append(slices.Clip(guards), read(questions))...)
		if err != nil {
			return slices.Repeat([]answer{{err: err}}, len(waiting))
		}
		return answers
	}
	return &sharedRead[Question]{batch.New(batch.Limits{Workers: readers, Weight: limit, Worth: groupSize}, run)}
}

// ask returns when ctx ends, without cutting short the statement that others share.
func (r *sharedRead[Question]) ask(ctx context.Context, question Question, weight int) ([]row, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = time.Now().Add(maxReadTime)
	}
	answered := make(chan answer, 1)
	r.group.Add(asking[Question]{question, deadline}, weight, func(got answer) { answered <- got })
	select {
	case got := <-answered:
		return got.rows, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
