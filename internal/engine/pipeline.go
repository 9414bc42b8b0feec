package engine

import (
	"context"
	"sync"

	"github.com/playerkeep/playerkeep/internal/api"
)

// pipeline runs one player's jobs in order. Neighbours of one kind gather and share a sync: tasks for the
// player's turn, or letters for the inbox.
type pipeline struct {
	engine *Engine
	ctx    context.Context
	jobs   []*Job

	tasks   []*task
	letters []*letter
	// senders are the jobs of the letters.
	senders []*Job
	postErr error
	sent    sync.WaitGroup
}

// newPipeline runs all but the last jobs that gather.
func (e *Engine) newPipeline(ctx context.Context, jobs []*Job) *pipeline {
	p := &pipeline{engine: e, ctx: ctx, jobs: jobs}
	for _, job := range jobs {
		if job.Err = e.admit(job); job.Err == nil {
			p.add(job)
		}
	}
	return p
}

func (p *pipeline) add(job *Job) {
	e := p.engine
	if request, appends := job.Request.(*api.Append); appends {
		// A plain message must see the ones before it, to know whether the inbox is full.
		if len(p.tasks) > 0 || isPlainMessage(request) {
			p.flush()
		}
		var next *letter
		if next, job.Err = e.acceptLetter(p.ctx, job, request); job.Err == nil {
			p.senders, p.letters = append(p.senders, job), append(p.letters, next)
		}
		return
	}
	handler := handlers[job.call.Request]
	if handler.direct != nil || len(p.letters) > 0 {
		p.flush()
	}
	if handler.direct != nil {
		job.Settle(handler.direct(e, p.ctx, job))
		return
	}
	var next *task
	if next, job.Err = handler.inTurn(e, job); job.Err == nil {
		next.caller, next.job = job.Caller, job
		p.tasks = append(p.tasks, next)
	}
}

// send starts what has gathered, and calls done once that can be collected.
func (p *pipeline) send(done func()) {
	switch e := p.engine; {
	case len(p.tasks) > 0:
		e.submit(p.ctx, e.namespace.player(p.tasks[0].job.Player), done, p.tasks...)
	case len(p.letters) > 0:
		e.startPost(p.letters, false, func(err error) {
			p.postErr = err
			done()
		})
	default:
		done()
	}
}

// collect gives the jobs that were sent their outcomes.
func (p *pipeline) collect() {
	for _, work := range p.tasks {
		work.job.Reply, work.job.Err, work.job.outcome = work.reply, work.err, work.outcome
	}
	for _, job := range p.senders {
		job.Reply, job.Err = &api.Empty{}, p.postErr
	}
	p.tasks, p.letters, p.senders = nil, nil, nil
}

func (p *pipeline) flush() {
	if len(p.tasks)+len(p.letters) > 0 {
		p.sent.Add(1)
		p.send(p.sent.Done)
		p.sent.Wait()
		p.collect()
	}
}

func (p *pipeline) conclude() {
	p.collect()
	for _, job := range p.jobs {
		p.engine.conclude(job)
	}
}
