package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

// socket is a WebSocket whose messages leave together, in one system call. Like [conn] it is a bare client,
// since the load generator shares its cores with the server.
type socket struct {
	wire            net.Conn
	frames          wsutil.Reader
	queued, message bytes.Buffer
}

const streamPath = "/v1/stream"

func (c *endpoint) openSocket(ctx context.Context, path, credential string) (*socket, error) {
	wire, err := dialUntil(ctx, c.address)
	if err != nil {
		return nil, err
	}
	dialer := ws.Dialer{Header: ws.HandshakeHeaderHTTP(http.Header{"Authorization": {"Bearer " + credential}})}
	reader, _, err := dialer.Upgrade(wire, &url.URL{Host: c.address, Path: path})
	if err != nil {
		_ = wire.Close()
		return nil, err
	}
	if reader == nil {
		reader = bufio.NewReader(wire)
	}
	return &socket{wire: wire, frames: wsutil.Reader{Source: reader, State: ws.StateClientSide}}, nil
}

func (s *socket) queue(message []byte) error {
	header := ws.Header{Fin: true, OpCode: ws.OpText, Masked: true, Length: int64(len(message))}
	binary.BigEndian.PutUint32(header.Mask[:], rand.Uint32())
	err := ws.WriteHeader(&s.queued, header)
	s.queued.Write(message)
	ws.Cipher(s.queued.Bytes()[s.queued.Len()-len(message):], header.Mask, 0)
	return err
}

func (s *socket) flush() error {
	_, err := s.queued.WriteTo(s.wire)
	return err
}

// expect returns the next message, which must hold mark and is valid until the one after.
func (s *socket) expect(mark string) ([]byte, error) {
	header, err := s.frames.NextFrame()
	for err == nil && header.OpCode.IsControl() {
		if err = wsutil.ControlFrameHandler(s.wire, ws.StateClientSide)(header, &s.frames); err == nil {
			header, err = s.frames.NextFrame()
		}
	}
	if s.message.Reset(); err == nil {
		_, err = io.Copy(&s.message, &s.frames)
	}
	if err != nil {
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

func (s *socket) close() { _ = s.wire.Close() }
