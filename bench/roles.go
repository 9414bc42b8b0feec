package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"

	"github.com/playerkeep/playerkeep/server"
)

const (
	// roleVariable makes this program one of its own servers.
	roleVariable = "PLAYERKEEP_BENCH_ROLE"
	profilePath  = "/debug/pprof/profile"
)

var roles = map[string]func() (http.Handler, error){
	"nothing": func() (http.Handler, error) { return http.HandlerFunc(doNothing), nil },
	"library": libraryHandler,
}

// serveIfChild does not return in a process that has a role.
func serveIfChild() {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		fmt.Fprintln(os.Stderr, "bench server:", serve(role))
		os.Exit(1)
	}
}

func serve(role func() (http.Handler, error)) error {
	handler, err := role()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == profilePath {
			pprof.Profile(w, r)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
}

// doNothing parses a grant and stores nothing, which is the most that a net/http server could reach.
func doNothing(w http.ResponseWriter, r *http.Request) {
	var commit struct {
		Key string `json:"key"`
		Ops []struct {
			Op     string `json:"op"`
			Asset  string `json:"asset"`
			Amount int64  `json:"amount"`
		} `json:"ops"`
	}
	if err := json.UnmarshalRead(r.Body, &commit); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(`{"seq":1,"duplicate":false}`))
}

func libraryHandler() (http.Handler, error) {
	cacheBytes, err := humanize.ParseBytes(os.Getenv("PLAYERKEEP_CACHE"))
	if err != nil {
		return nil, err
	}
	keep, err := openKeep(context.Background(), site{configFile: os.Getenv("PLAYERKEEP_CONFIG"), store: os.Getenv("PLAYERKEEP_STORE")}, cacheBytes)
	if err != nil {
		return nil, err
	}
	return server.New(keep, server.Options{Keys: []string{os.Getenv("PLAYERKEEP_SERVER_KEY")}})
}
