package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/coder/websocket"
)

// socket is a WebSocket whose messages leave together, in one system call.
type socket struct {
	ws      *websocket.Conn
	wire    *corkedConn
	message bytes.Buffer
}

type corkedConn struct {
	net.Conn
	corked bool
	held   []byte
}

func (c *corkedConn) Write(data []byte) (int, error) {
	if !c.corked {
		return c.Conn.Write(data)
	}
	c.held = append(c.held, data...)
	return len(data), nil
}

const streamPath = "/v1/stream"

func (c *endpoint) openSocket(ctx context.Context, path, credential string) (*socket, error) {
	s := &socket{wire: &corkedConn{}}
	transport := &http.Transport{DialContext: func(context.Context, string, string) (_ net.Conn, err error) {
		s.wire.Conn, err = dialUntil(ctx, c.address)
		return s.wire, err
	}}
	var err error
	s.ws, _, err = websocket.Dial(ctx, "ws://"+c.address+path, &websocket.DialOptions{ //nolint:bodyclose // The socket owns it.
		HTTPClient: &http.Client{Transport: transport}, HTTPHeader: http.Header{"Authorization": {"Bearer " + credential}},
	})
	if err != nil {
		return nil, err
	}
	s.ws.SetReadLimit(-1)
	return s, nil
}

func (s *socket) queue(message []byte) error {
	s.wire.corked = true
	return s.ws.Write(context.Background(), websocket.MessageText, message)
}

func (s *socket) flush() error {
	_, err := s.wire.Conn.Write(s.wire.held)
	s.wire.corked, s.wire.held = false, s.wire.held[:0]
	return err
}

// expect returns the next message, which must hold mark and is valid until the one after.
func (s *socket) expect(mark string) ([]byte, error) {
	_, reader, err := s.ws.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	s.message.Reset()
	if _, err := s.message.ReadFrom(reader); err != nil {
		return nil, err
	}
	return s.message.Bytes(), expectMarks(s.message.Bytes(), mark, 1)
}

func expectMarks(reply []byte, mark string, want int) error {
	if bytes.Count(reply, []byte(mark)) < want {
		return fmt.Errorf("expected %d of %s in the reply %.300s", want, mark, reply)
	}
	return nil
}

func (s *socket) close() { _ = s.ws.CloseNow() }
