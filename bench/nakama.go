package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// nakamaRPCs names the RPC behind each workload. README.md says what each must do.
var nakamaRPCs = map[string]string{
	"grant": "grant", "grant-stream": "grant", "grant-unkeyed": "grant_unkeyed", "claim": "claim",
	"change-2kb": "change", "change-20kb": "change", "change-200kb": "change", "read-20kb": "read",
}

const (
	nakamaHTTPKey = "playerkeep-bench"
	appliedMark   = `"applied":true`
)

// nakama is one set of players on a Nakama that someone else runs.
type nakama struct {
	endpoint
	game    string
	process int
}

func (b *bench) newNakama() *nakama {
	return &nakama{endpoint{b.Nakama.String(), nakamaHTTPKey}, newGameName(), listenerOn(uint32(b.Nakama.Port()))}
}

func (b *bench) startNakama(context.Context, system) (target, error) { return b.newNakama(), nil }

func (n *nakama) pid() int { return n.process }

func (*nakama) close() {}

func nakamaRoute(rpc string) []byte {
	return []byte("POST /v2/rpc/" + rpc + "?unwrap&http_key=" + nakamaHTTPKey)
}

// ask makes a call that is not timed.
func (n *nakama) ask(ctx context.Context, rpc, members string, reply any) error {
	c, err := n.dial(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	text, err := c.call(nakamaRoute(rpc), fmt.Appendf(nil, `{"game":%q,%s}`, n.game, members), "200")
	if err != nil {
		return err
	}
	return json.Unmarshal(text, reply)
}

func (n *nakama) populate(ctx context.Context, players, profileKB int) error {
	return n.ask(ctx, "create", fmt.Sprintf(`"players":%d,"profile":%s`, players, newProfile(0, profileKB)), new(any))
}

func (n *nakama) totals(ctx context.Context, players int, of action) (totals []int64, err error) {
	name := "score"
	if of == grant || of == claim {
		name = "coins"
	}
	err = n.ask(ctx, "totals", fmt.Sprintf(`"players":%d,"of":%q`, players, name), &totals)
	return totals, err
}

func (n *nakama) socketOf(ctx context.Context, player int) (*socket, error) {
	var issued struct {
		Token string `json:"token"`
	}
	if err := n.ask(ctx, "token", fmt.Sprintf(`"player":%d`, player), &issued); err != nil {
		return nil, err
	}
	return n.openSocket(ctx, "/ws", issued.Token)
}

func (n *nakama) connect(ctx context.Context, w workload) (worker, error) {
	rpc := nakamaRPCs[w.name]
	payload := nakamaPayload{keys: newKeys(), start: `{"game":"` + n.game + `","key":"`, middle: `","player":`, end: "}"}
	if w.transport == overStream {
		// On a socket the payload is a string inside an envelope.
		quoted := strings.NewReplacer(`"`, `\"`).Replace
		payload.start, payload.middle, payload.end = `{"cid":"1","rpc":{"id":"`+rpc+`","payload":"`+quoted(payload.start), quoted(payload.middle), `}"}}`
		opened, err := n.socketOf(ctx, 0)
		return &nakamaSocketWorker{opened, payload, quoted(appliedMark)}, err
	}
	mark := appliedMark
	if w.action == read {
		mark = ""
	}
	opened, err := n.dial(ctx)
	return &nakamaWorker{opened, payload, nakamaRoute(rpc), mark, w.leastReplyBytes()}, err
}

type nakamaPayload struct {
	keys               *keys
	start, middle, end string
	buffer             []byte
}

func (p *nakamaPayload) next(player int) []byte {
	p.buffer = append(p.keys.appendNext(append(p.buffer[:0], p.start...)), p.middle...)
	p.buffer = append(strconv.AppendInt(p.buffer, int64(player), 10), p.end...)
	return p.buffer
}

type nakamaWorker struct {
	*conn
	payload    nakamaPayload
	route      []byte
	mark       string
	leastBytes int
}

func (w *nakamaWorker) do(players []int) error {
	reply, err := w.call(w.route, w.payload.next(players[0]), "200")
	if err != nil {
		return err
	}
	return checkReply(reply, w.mark, w.leastBytes)
}

type nakamaSocketWorker struct {
	*socket
	payload nakamaPayload
	mark    string
}

func (w *nakamaSocketWorker) do(players []int) error {
	if err := errors.Join(w.queue(w.payload.next(players[0])), w.flush()); err != nil {
		return err
	}
	for {
		// Presence events and notifications share the socket, and have no cid.
		message, err := w.expect("{")
		if err != nil {
			return err
		}
		if bytes.Contains(message, []byte(`"cid"`)) {
			return expectMarks(message, w.mark, 1)
		}
	}
}

func (b *bench) probeNakamaSockets(ctx context.Context) ([]figure, error) {
	n := b.newNakama()
	if err := n.populate(ctx, b.Sockets, 0); err != nil {
		return nil, err
	}
	if n.pid() == 0 {
		return nil, errors.New("its process cannot be found; run both as the same user")
	}
	return socketMemory(ctx, n.pid(), b.Sockets, func(player int) error {
		_, err := n.socketOf(ctx, player)
		return err
	})
}
