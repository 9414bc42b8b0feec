// Command bench measures Playerkeep beside peers and a handler that does nothing, and checks that every
// acknowledged write was stored. Run it from a clone, on a quiet machine: go run ./bench --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
)

type settings struct {
	Workloads   []string      `short:"w" placeholder:"NAME" default:"usual" help:"What to run. Groups: usual, compare, wide. Workloads: ${workloads}. Probes: ${probes}."`
	Duration    time.Duration `default:"10s" help:"Timed load for each workload, over all its rounds."`
	Rounds      int           `default:"5" help:"How many turns each workload gets."`
	Players     int           `default:"10000" help:"Players in a workload. Those with 200 KB profiles have a tenth as many."`
	Connections int           `default:"64" help:"Connections, or goroutines for the library."`
	Depth       int           `default:"16" help:"Calls in a batch, or in flight on a stream."`
	Samples     int           `default:"1000" help:"Timings that a latency probe takes."`
	History     int           `default:"100000" help:"Commits or XP entries behind the player with a long history."`
	Sockets     int           `default:"10000" help:"Idle sockets to open."`
	Crowd       int           `default:"1000000" help:"Players stored beside the hot set of grant-crowd."`

	Nakama netip.AddrPort `placeholder:"ADDRESS" help:"A Nakama running on loopback, such as 127.0.0.1:7350. See bench/README.md."`
	Redis  netip.AddrPort `placeholder:"ADDRESS" help:"A Redis running on loopback, with appendfsync always."`

	Binary     string        `type:"existingfile" xor:"profile" help:"A playerkeep binary. Without it, one is built."`
	Stores     []string      `name:"store" sep:"none" default:"embedded" placeholder:"URL" help:"embedded, a folder for temporary embedded stores, or a database, where each workload leaves a game of its own. Repeat it for several."`
	Cache      string        `default:"512MiB" help:"The server's memory for cached players."`
	Timeout    time.Duration `default:"3m" help:"Fail a workload whose setup or check takes longer than this, or whose turn overruns by as much. A probe has this long in all."`
	CPUProfile string        `xor:"profile" placeholder:"FILE" help:"Profile the server in an extra turn of the one workload named. The server is then built from the library."`
	JSON       bool          `help:"Print JSON."`
}

func (s *settings) Validate() error {
	if min(s.Duration, s.Timeout) <= 0 || min(s.Rounds, s.Players, s.Connections, s.Depth, s.Samples, s.History, s.Sockets, s.Crowd) < 1 {
		return errors.New("times and counts must be positive")
	}
	for _, name := range s.Workloads {
		if groups()[name] == nil && !slices.Contains(workloadNames(), name) && !slices.Contains(probeNames(), name) {
			return fmt.Errorf("--workloads: there is no %q; see --help", name)
		}
	}
	for flag, peer := range map[string]netip.AddrPort{"--nakama": s.Nakama, "--redis": s.Redis} {
		if peer.IsValid() && !peer.Addr().IsLoopback() {
			return fmt.Errorf("%s: %s is not a loopback address", flag, peer)
		}
	}
	if _, err := humanize.ParseBytes(s.Cache); err != nil {
		return fmt.Errorf("--cache: %w", err)
	}
	named := map[string]bool{}
	for _, on := range s.systems() {
		if named[on.name] {
			return fmt.Errorf("--store: %s is given twice", on.name)
		}
		named[on.name] = true
	}
	if s.CPUProfile != "" && (len(named) != 1 || len(s.Workloads) != 1 || !slices.Contains(workloadNames(), s.Workloads[0])) {
		return errors.New("--cpu-profile needs --workloads to name one workload, one store and no peer")
	}
	return nil
}

func (s *settings) wants(name string) bool {
	return slices.ContainsFunc(s.Workloads, func(chosen string) bool { return chosen == name || slices.Contains(groups()[chosen], name) })
}

func (s *settings) cacheBytes() uint64 {
	size, _ := humanize.ParseBytes(s.Cache) // Validate has checked it.
	return size
}

func (s *settings) turnLength() time.Duration { return s.Duration / time.Duration(s.Rounds) }

func parseSettings(args []string) (*settings, error) {
	s := &settings{}
	_, err := kong.Must(s, kong.Name("bench"), kong.Vars{
		"workloads": strings.Join(workloadNames(), ", "), "probes": strings.Join(probeNames(), ", "),
	}).Parse(args)
	return s, err
}

func main() {
	serveIfChild()
	if err := command(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func command() error {
	s, err := parseSettings(os.Args[1:])
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b, err := newBench(s, os.Stderr)
	if err != nil {
		return err
	}
	defer b.close()
	found, err := b.run(ctx)
	return errors.Join(err, found.print(os.Stdout, s.JSON))
}
