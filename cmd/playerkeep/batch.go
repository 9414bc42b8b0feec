package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/problem"
)

type batchCall struct {
	Player string      `json:"player"`
	Call   string      `json:"call"`
	Body   api.Request `json:"body"`
}

func newBatchCall(player string, request api.Request) batchCall {
	return batchCall{player, api.NameOf(request), request}
}

type batchResult struct {
	Status int            `json:"status"`
	Body   document.Value `json:"body"`
}

// decode returns the call's problem, if it was refused.
func (r batchResult) decode(reply any) error {
	if r.Status == http.StatusOK {
		return r.Body.Decode(reply)
	}
	refusal := &problem.Problem{}
	return cmp.Or[error](r.Body.Decode(refusal), refusal)
}

// callBatch returns one result for each call. Calls that the server had no room for go again, for as long
// as it takes some.
func callBatch(ctx context.Context, server *client.Client, calls []batchCall) ([]batchResult, error) {
	results, err := sendBatch(ctx, server, calls)
	var shed []batchCall
	var places []int
	for i := 0; err == nil && i < len(results); i++ {
		if results[i].Status == http.StatusTooManyRequests {
			shed, places = append(shed, calls[i]), append(places, i)
		}
	}
	if len(shed) == 0 || len(shed) == len(calls) {
		return results, err
	}
	again, err := callBatch(ctx, server, shed)
	if err != nil {
		return nil, err
	}
	for i, place := range places {
		results[place] = again[i]
	}
	return results, nil
}

func sendBatch(ctx context.Context, server *client.Client, calls []batchCall) ([]batchResult, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	var reply struct {
		Results []batchResult `json:"results"`
	}
	body, err := json.Marshal(map[string][]batchCall{"requests": calls})
	if err == nil {
		err = server.Exchange(ctx, http.MethodPost, "/v1/batch", body, &reply)
	}
	if err == nil && len(reply.Results) != len(calls) {
		err = fmt.Errorf("the server answered %d of %d calls", len(reply.Results), len(calls))
	}
	return reply.Results, err
}
