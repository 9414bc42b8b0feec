package roblox

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/internal/document"
)

func TestPlayerOfKey(t *testing.T) {
	for key, want := range map[string]string{
		"Player_123": "123", "123": "123", "global/Player_9007199254740993": "9007199254740993",
		"Player_": "", "Player_0123": "", "Player_+1": "", "Player_-1": "", "0": "", "Player_1_backup": "", "User_1": "", "test/1": "", "1e3": "",
	} {
		if got, err := PlayerOfKey(key, "Player_"); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", key, got, err, want)
		}
	}
}

func TestReadDump(t *testing.T) {
	dump := "\ufeff" + strings.Join([]string{
		`{"key":"a","value":{"n":1.10}}`, "", `{"path":"p","id":"b","value":"{\"n\": 2}"}`, "  ", `{"Key":3,"Value":{}}`,
		`{"key":"cut","val`, `[1]`, `{"key":"none"}`, `{"key":"text","value":"hello"}`, "{\"key\":\"bytes\",\"value\":{\"n\":\"\xff\"}}", `{"key":"z","value":{}}`,
	}, "\r\n")
	var got []string
	for entry, err := range ReadDump(strings.NewReader(dump)) {
		if err != nil {
			t.Fatal(err)
		}
		if entry.Fault != nil {
			entry.Key, entry.Value = "fault", "-"
		}
		got = append(got, fmt.Sprint(entry.Line, " ", entry.Key, " ", entry.Value))
	}
	want := []string{`1 a {"n":1.10}`, `3 b {"n":2}`, "5 3 {}", "6 fault -", "7 fault -", "8 fault -", "9 fault -", "10 fault -", "11 z {}"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAJSONListIsRefusedOnce(t *testing.T) {
	var got []error
	for _, err := range ReadDump(strings.NewReader("\n[\n" + `{"key":"a","value":{}},` + "\n]\n")) {
		got = append(got, err)
	}
	if len(got) != 1 || got[0] == nil || !strings.Contains(got[0].Error(), "one entry on each line") {
		t.Errorf("got %v", got)
	}
}

func TestRestore(t *testing.T) {
	for _, c := range []struct{ schema, template, value, want document.Value }{
		{"", `{"a":{"b":{}},"c":[]}`, `{"a":{"b":[]},"c":[],"d":[],"e":"[]"}`, `{"a":{"b":{}},"c":[],"d":[],"e":"[]"}`},
		{"", `{"a":{}}`, `{"a":[1]}`, `{"a":[1]}`},
		{`{"additionalProperties":{"type":["object","null"]},"properties":{"l":true}}`, "", `{"a":[],"l":[]}`, `{"a":{},"l":[]}`},
		{`{"patternProperties":{"^s":{"type":"object"}}}`, "", `{"s1":[],"t":[]}`, `{"s1":{},"t":[]}`},
		{`{"anyOf":[{"type":"object"},{"type":"array"}]}`, "", `[]`, `[]`},
		{`{"items":{"type":"object"},"prefixItems":[{"type":"array"}]}`, "", `[[],[]]`, `[[],{}]`},
		{`{"allOf":[{"$ref":"#"}],"properties":{"next":{"$ref":"#"}}}`, "", `{"next":{"next":[]}}`, `{"next":{"next":{}}}`},
	} {
		if got := NewShape(c.schema).Restore(c.value, c.template); got != c.want {
			t.Errorf("%s under %s%s: got %s, want %s", c.value, c.schema, c.template, got, c.want)
		}
	}
}
