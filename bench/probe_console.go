package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/config"
)

const playersPerVersion, playersPerDelivery = 100, 5

// furnish gives the console something to show: players, a long history, config versions, and deliveries
// that the webhook refuses.
func (r *rig) furnish(ctx context.Context, webhook string) error {
	text, err := os.ReadFile(r.site.configFile)
	for i := 0; err == nil && i <= r.Players/playersPerVersion; i++ {
		yaml := fmt.Sprintf("%sdelivery: {webhook: '%s/%d', attempts: 1}\n", text, webhook, i)
		_, err = r.api.Do(ctx, "", &api.Publish{Source: config.Source{Name: "game.yaml", YAML: yaml}})
	}
	if err != nil {
		return err
	}
	return errors.Join(r.populate(ctx, r.Players, 2), r.repeat(ctx, change, veteran, r.History),
		r.inBulk(ctx, r.Players/playersPerDelivery+1, 100, func(to []byte, _ int) []byte {
			return append(to, `"call":"offers/badge","body":{"key":"badge"}`...)
		}, func(int, []byte) error { return nil }))
}

// signIn returns a function that fetches a page of the console, which must hold some text.
func (r *rig) signIn(ctx context.Context) (func(page, want string) error, error) {
	if _, err := r.api.Do(ctx, "", &api.SetOperator{Name: "bench", Role: api.RoleViewer, Password: r.key}); err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // It cannot fail.
	fetch := func(method, page, form, want string) error {
		request, err := http.NewRequestWithContext(ctx, method, "http://"+r.address+"/console"+page, strings.NewReader(form))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := (&http.Client{Jar: jar}).Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", page, response.Status)
		}
		return errors.Join(err, expectMarks(body, want, 1))
	}
	get := func(page, want string) error { return fetch(http.MethodGet, page, "", want) }
	return get, fetch(http.MethodPost, "/sign-in", url.Values{"name": {"bench"}, "password": {r.key}}.Encode(), "Store latency")
}

func timePages(ctx context.Context, r *rig) (chores []chore, err error) {
	webhook := httptest.NewServer(http.NotFoundHandler())
	defer webhook.Close()
	// Each parked delivery would be logged as an error.
	r.stop()
	r.args = append(r.args, "--log-level=error+1")
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	if err := r.furnish(ctx, webhook.URL); err != nil {
		return nil, err
	}
	get, err := r.signIn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := settledUsage(r.pid()); err != nil {
		return nil, err
	}
	const once, often = 1, 9
	middle := r.History / 2
	for _, page := range []struct {
		name, path, want string
		size, times      int
		growth           goal
	}{
		{"overview with %d players", "", "Store latency", r.Players, often, constant},
		{"list of %d players", "/players", "id=p0", r.Players, often, constant},
		{"config with %d versions", "/config", "angler", r.Players / playersPerVersion, often, constant},
		{"deliveries with %d parked", "/deliveries", "id=p", r.Players / playersPerDelivery, often, goal{}},
		{"player with %d commits", "/player?id=p0", "Angler 0", r.History, often, constant},
		{"ledger of %d commits without lines", "/player/ledger?id=p0", "ledger.csv", r.History, often, constant},
		{"first timeline of %d commits", "/player/timeline?id=p0", "/stats/score", r.History, once, inProportion},
		{"later timeline of %d commits", fmt.Sprint("/player/timeline?id=p0&before=", middle), "/stats/score", r.History, often, constant},
		{"past state among %d commits", fmt.Sprint("/player/state?id=p0&seq=", middle), "Angler 0", r.History, often, constant},
		{"search of %d commits for a path", "/player/timeline?id=p0&path=/quests", "quest_0", r.History, once, inProportion},
		{"history.csv of %d commits", "/player/history.csv?id=p0", ",create,", r.History, once, inProportion},
	} {
		timings, err := sample(page.times, func() error { return get(page.path, page.want) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", page.path, err)
		}
		chores = append(chores, chore{page.name, page.size, page.growth, percentile(timings[0], 50)})
	}
	return chores, nil
}
