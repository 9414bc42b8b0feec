package engine

import (
	"context"
	"errors"
	"net/http"
	"reflect"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// Job is one call. Player is empty for a call that is not about one player.
type Job struct {
	Caller  Caller
	Player  string
	Request api.Request
	// Budget, if not nil, is shared with the other calls whose replies are held together.
	Budget *Budget
	// Reply is a pointer to the call's reply type, unless there is an Err, which is a problem.
	Reply any
	Err   error

	call    *api.Call
	outcome outcome
	spent   int64
}

// A handler has one of its fields set. The first kind says what to do in the player's turn, so that a
// run of such calls shares one append.
type handler struct {
	inTurn func(*Engine, *Job) (*task, error)
	direct func(*Engine, context.Context, *Job) (any, error)
}

var handlers = map[reflect.Type]handler{}

func inTurn[R any](prepare func(*Engine, *Job, *R) (*task, error)) {
	handlers[reflect.TypeFor[R]()] = handler{inTurn: func(e *Engine, job *Job) (*task, error) {
		return prepare(e, job, any(job.Request).(*R))
	}}
}

func direct[R any](run func(*Engine, context.Context, *Job, *R) (any, error)) {
	handlers[reflect.TypeFor[R]()] = handler{direct: func(e *Engine, ctx context.Context, job *Job) (any, error) {
		return run(e, ctx, job, any(job.Request).(*R))
	}}
}

func init() {
	inTurn((*Engine).read)
	inTurn((*Engine).commit)
	inTurn((*Engine).release)
	inTurn((*Engine).end)
	inTurn((*Engine).findKey)
	inTurn((*Engine).readPresence)
	inTurn((*Engine).listMessages)
	inTurn((*Engine).listDays)
	inTurn((*Engine).claim)
	inTurn((*Engine).readCalendar)
	inTurn((*Engine).listOffers)
	inTurn((*Engine).buy)
	inTurn((*Engine).fulfil)
	inTurn((*Engine).retryDeliveries)

	direct((*Engine).open)
	direct((*Engine).issueToken)
	direct((*Engine).runCommand)
	direct((*Engine).listLedger)
	direct((*Engine).prefer)
	direct((*Engine).redeem)
	direct((*Engine).heartbeat)
	direct((*Engine).poll)
	direct((*Engine).listPlayers)
	direct((*Engine).listDeliveries)
	direct((*Engine).readConfig)
	direct((*Engine).listVersions)
	direct((*Engine).compareConfigs)
	direct((*Engine).publishConfig)
	direct((*Engine).rollBackConfig)
	direct((*Engine).changeCurve)
	direct((*Engine).setClock)
	direct(func(e *Engine, _ context.Context, _ *Job, _ *api.ReadDiagnostics) (any, error) {
		return e.Diagnostics.Report(), nil
	})
}

// Do makes one call.
func (e *Engine) Do(ctx context.Context, caller Caller, player string, request api.Request) (any, error) {
	job := &Job{Caller: caller, Player: player, Request: request}
	e.Run(ctx, job)
	return job.Reply, job.Err
}

// admit is the chain of refusals that needs no store: access, shape, then rate.
func (e *Engine) admit(job *Job) error {
	job.call = api.CallOf(job.Request)
	if err := job.Caller.May(job.call, job.Player); err != nil {
		return err
	}
	if job.call.ForPlayer {
		if err := api.CheckPlayer("player", job.Player); err != nil {
			return err
		}
	}
	if err := job.Request.Check(); err != nil {
		return err
	}
	if job.Caller.IsClient() {
		return e.limiter.take(bucketName{tokenCalls, e.Config().Limits.TokenCalls, job.Player}, 1)
	}
	if job.call.Intent {
		return e.limiter.take(bucketName{relayedIntents, e.Config().Limits.RelayedIntents, job.Player}, 1)
	}
	return nil
}

// runFor runs one task in the turn of a job's player, for a call that takes more than one.
func (e *Engine) runFor(ctx context.Context, job *Job, work *task) (any, error) {
	work.caller, work.job = job.Caller, job
	e.await(ctx, e.namespace.player(job.Player), work)
	job.outcome = work.outcome
	return work.reply, work.err
}

func (e *Engine) conclude(job *Job) {
	if job.Err != nil {
		job.Reply, job.Err = nil, e.Reject(job.Player, job.call.Path, job.Err)
		return
	}
	if claimed, isClaim := job.Reply.(*api.Claimed); isClaim {
		e.Diagnostics.Claims.WithLabelValues(claimed.Status).Inc()
	}
	if o := &job.outcome; o.Kind != "" {
		e.Diagnostics.Record(diagnostics.Event{
			Kind: o.Kind, Player: job.Player, Call: job.call.Path, Code: o.Code, Seq: o.Seq, Transaction: o.Transaction,
		})
	}
}

// Reject records why a call ends in err, and returns the problem to answer with. Transports use it for
// what they refuse themselves.
func (e *Engine) Reject(player, call string, err error) *problem.Problem {
	refusal := problem.From(err)
	if refusal.Is(problem.Internal) && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		return problem.Unavailable.With("the caller stopped waiting").Because(err)
	}
	if api.CheckPlayer("", player) != nil {
		player = ""
	}
	// A refusal's detail is left out, since it can quote the request.
	event := diagnostics.Event{Kind: diagnostics.Rejected, Player: player, Call: call, Code: refusal.Code}
	if refusal.Is(problem.RateLimited) {
		event.Kind = diagnostics.RateLimited
	} else if refusal.Status >= http.StatusInternalServerError && refusal != ErrShuttingDown {
		event.Kind, event.Detail = diagnostics.Failed, refusal.Detail
		if cause := refusal.Unwrap(); cause != nil {
			event.Detail = cause.Error()
		}
	}
	e.Diagnostics.Record(event)
	return refusal
}
