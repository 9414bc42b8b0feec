package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type report struct {
	Method    method    `json:"method"`
	Workloads []result  `json:"workloads"`
	Ratios    []finding `json:"ratios"`
	Probes    []finding `json:"probes"`
}

type method struct {
	Platform    string  `json:"platform"`
	Cores       int     `json:"cores"`
	Server      string  `json:"server"`
	Cache       string  `json:"cache"`
	Sockets     int     `json:"sockets"`
	SyncMS      float64 `json:"sync_ms"`
	Connections int     `json:"connections"`
	Depth       int     `json:"depth"`
	Rounds      int     `json:"rounds"`
	TurnMS      float64 `json:"turn_ms"`
}

type result struct {
	Name                   string    `json:"name"`
	System                 string    `json:"system"`
	Players                int       `json:"players"`
	Ops                    int       `json:"ops"`
	Rate                   float64   `json:"ops_per_second"`
	RateWithRollUp         float64   `json:"ops_per_second_with_roll_up,omitzero"`
	RoundRates             []float64 `json:"ops_per_second_by_round"`
	P50MS                  float64   `json:"p50_ms"`
	P99MS                  float64   `json:"p99_ms"`
	CPUMicrosPerOp         float64   `json:"cpu_us_per_op"`
	DatabaseCPUMicrosPerOp float64   `json:"database_cpu_us_per_op,omitzero"`
	ResidentBytes          uint64    `json:"resident_bytes"`
	TotalsChecked          bool      `json:"totals_checked"`
}

type figure struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Unit   string  `json:"unit"`
	Target goal    `json:"target,omitzero"`
}

func newReport(s *settings, sync time.Duration) *report {
	m := method{
		Platform: runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH, Cores: runtime.NumCPU(), Server: "binary", Cache: s.Cache, Sockets: s.Sockets,
		SyncMS: milliseconds(sync), Connections: s.Connections, Depth: s.Depth, Rounds: s.Rounds, TurnMS: milliseconds(s.turnLength()),
	}
	if s.CPUProfile != "" {
		m.Server = "built from the library"
	}
	return &report{Method: m}
}

const notes = `
Latency is that of a whole batch or pipeline. CPU and memory are the server's, and with the library this
whole program's. A figure that could not be taken is 0. xp is timed with only the roll-up that fell
inside its turns. Its CPU, and "xp with roll-up", include all of it and a read of every player after each
turn, which forces it.
`

func (r *report) print(out io.Writer, asJSON bool) error {
	if asJSON {
		return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), r)
	}
	table, m := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), r.Method
	fmt.Fprintf(table, "%s, %d cores; server: %s; cache: %s; a sync here takes %.2f ms\n%d connections, depth %d, %d rounds of %g ms\n",
		m.Platform, m.Cores, m.Server, m.Cache, m.SyncMS, m.Connections, m.Depth, m.Rounds, m.TurnMS)
	if len(r.Workloads) > 0 {
		fmt.Fprintln(table, "\nworkload\tsystem\tplayers\tops/s\tby round\tp50 ms\tp99 ms\tCPU µs/op\tdatabase µs/op\tmemory\ttotals")
		for _, w := range r.Workloads {
			totals := "none"
			if w.TotalsChecked {
				totals = "equal"
			}
			fmt.Fprintf(table, "%s\t%s\t%d\t%.0f\t%.0f to %.0f\t%.2f\t%.2f\t%.1f\t%.1f\t%s\t%s\n", w.Name, w.System, w.Players, w.Rate,
				slices.Min(w.RoundRates), slices.Max(w.RoundRates), w.P50MS, w.P99MS, w.CPUMicrosPerOp, w.DatabaseCPUMicrosPerOp, humanize.IBytes(w.ResidentBytes), totals)
		}
		fmt.Fprint(table, notes)
	}
	printFigures(table, "ratio", r.Ratios)
	printFigures(table, "probe", r.Probes)
	return table.Flush()
}

func printFigures(table io.Writer, heading string, figures []finding) {
	if len(figures) > 0 {
		fmt.Fprintf(table, "\n%s\tsystem\tmeasured\ttarget\t\n", heading)
	}
	for _, f := range figures {
		fmt.Fprintf(table, "%s\t%s\t%.2f %s\t%s\t%s\n", f.Figure.Name, f.System, f.Figure.Value, f.Figure.Unit, f.Figure.Target, f.Verdict)
	}
}

// percentile sorts the timings.
func percentile(timings []time.Duration, percent int) time.Duration {
	slices.Sort(timings)
	return timings[(len(timings)*percent+99)/100-1]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
