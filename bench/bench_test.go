package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

func TestMain(m *testing.M) {
	serveIfChild()
	os.Exit(m.Run())
}

func tinyBench(t *testing.T, flags string) *bench {
	t.Parallel()
	s, err := parseSettings(strings.Fields("--duration 20ms --rounds 1 --players 10 --connections 2 --samples 5 --history 200 --sockets 5 " + flags))
	if err != nil {
		t.Fatal(err)
	}
	b, err := newBench(s, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.close)
	return b
}

func TestTinyRun(t *testing.T) {
	found, err := tinyBench(t, "-w do-nothing,grant,grant-batch,grant-stream,transaction-2kb,patch-bytes,handover").run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	var printed report
	if err := errors.Join(found.print(&text, true), json.Unmarshal(text.Bytes(), &printed)); err != nil {
		t.Fatal(err)
	}
	if len(printed.Workloads) != 5 || len(printed.Ratios) != 3 || len(printed.Probes) != 4 {
		t.Fatalf("figures are missing:\n%s", &text)
	}
	for _, w := range printed.Workloads {
		if w.Ops == 0 || w.ResidentBytes == 0 || w.TotalsChecked == (w.Name == "do-nothing") {
			t.Errorf("%+v", w)
		}
	}
}

func TestWrongResultsFail(t *testing.T) {
	b, ctx := tinyBench(t, "-w grant --cpu-profile unused"), t.Context()
	n, err := b.startNode(ctx, b.systems()[0])
	if err != nil {
		t.Fatal(err)
	}
	defer n.close()
	l, err := newLoad(ctx, b.settings, workload{action: grant}, n)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := l.drive(ctx, 10*time.Millisecond, 0, nil); err != nil {
		t.Fatal(err)
	}
	if err := l.checkAfterRestart(ctx); err != nil {
		t.Fatal(err)
	}
	for fault, by := range map[string]int64{"lost": 1, "doubled": -1} {
		l.acknowledged[3].Add(by)
		if err := l.checkTotals(ctx); !errors.Is(err, errTotals) {
			t.Errorf("a %s grant gave %v", fault, err)
		}
		l.acknowledged[3].Add(-by)
	}

	overspend := requests[grant]
	overspend.afterKey = `","ops":[{"op":"spend","asset":"coins","amount":1000000}]}`
	c, err := n.dial(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	s, err := n.openSocket(ctx, streamPath, n.key)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	for _, w := range []worker{&httpWorker{conn: c, script: newScript(overspend)}, &batchWorker{c, newScript(overspend)}, &streamWorker{s, newScript(overspend)}} {
		if err := w.do([]int{0}); err == nil || !strings.Contains(err.Error(), "insufficient") {
			t.Errorf("a refusal to %T gave %v", w, err)
		}
	}
}

func TestASilentServerFailsItsWorkloads(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	b := tinyBench(t, fmt.Sprintf("-w grant,idle-sockets --timeout 100ms --nakama %s --redis %[1]s", silent.Addr()))
	b.Stores = nil
	found, err := b.run(t.Context())
	for _, failed := range []string{"idle-sockets on nakama", "grant on nakama", "grant on redis"} {
		if !errors.Is(err, errTooSlow) || !strings.Contains(err.Error(), failed) || len(found.Workloads)+len(found.Probes) > 0 {
			t.Errorf("%s gave %v and %+v", failed, err, found)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"--nakama 192.0.2.1:7350":   "--nakama: 192.0.2.1:7350 is not a loopback",
		"--redis 0.0.0.0:6379":      "--redis: 0.0.0.0:6379 is not a loopback",
		"--redis cache.invalid:1":   "--redis",
		"--store a --store b":       "embedded is given twice",
		"--cache lots":              "--cache",
		"--workloads compare,grnat": "grnat",
	} {
		if _, err := parseSettings(strings.Fields(flags)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", flags, err)
		}
	}
}

func TestEachStoreIsHeldToItsOwnTarget(t *testing.T) {
	s, err := parseSettings(strings.Fields("--store embedded --store postgresql://scratch --store cassandra://scratch --nakama [::1]:7350"))
	if err != nil {
		t.Fatal(err)
	}
	r := report{Workloads: []result{{Name: "claim", System: nakamaName, Rate: 100}}}
	for _, store := range []string{embedded, postgres, "cassandra"} {
		r.Workloads = append(r.Workloads, result{Name: "claim", System: store, Rate: 800})
	}
	var got []string
	for _, f := range r.ratios(s) {
		got = append(got, fmt.Sprint(f.System, ":", f.Figure.Value, ":", f.Figure.Target, ":", f.Verdict))
	}
	if want := []string{"embedded:8:at least 12:missed", "postgres:8:at least 8:met", "cassandra:8::"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWideInputs(t *testing.T) {
	found, err := tinyBench(t, "--crowd 50 -w grant,grant-crowd,grant-long,long-list,deep-profile,rewards,messages,preferences,sessions,commands,console").run(t.Context())
	if err != nil || len(found.Workloads) != 3 || len(found.Ratios) != 4 || len(found.Probes) != 33+3*(10+11) {
		t.Fatalf("%v, %+v", err, found)
	}
}
