package server

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// writeTimeout is how long a peer may take to accept one chunk.
	writeTimeout = time.Minute
	chunkBytes   = 64 << 10
)

// wire is a socket's connection. While held, it gathers frames, so that many share one system call.
type wire struct {
	net.Conn

	mu   sync.Mutex
	held *bytes.Buffer
}

func (w *wire) hold() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = takeBuffer()
}

func (w *wire) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.sendHeld()
	returnBuffer(w.held)
	w.held = nil
	return err
}

func (w *wire) Write(frames []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held == nil {
		return len(frames), w.send(frames)
	}
	if w.held.Write(frames); w.held.Len() < chunkBytes {
		return len(frames), nil
	}
	return len(frames), w.sendHeld()
}

func (w *wire) sendHeld() error {
	defer w.held.Reset()
	return w.send(w.held.Bytes())
}

func (w *wire) send(frames []byte) error {
	for len(frames) > 0 {
		if err := w.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
			return err
		}
		n, err := w.Conn.Write(frames[:min(len(frames), chunkBytes)])
		if err != nil {
			return err
		}
		frames = frames[n:]
	}
	return nil
}

// hijacker hands the WebSocket library a wire in place of the bare connection.
type hijacker struct {
	http.ResponseWriter
	// busy says that the peer is known to be a server, whose many calls deserve a larger buffer.
	busy bool
	wire *wire
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.wire = &wire{Conn: conn}
	reader := buffered.Reader
	if !h.busy && reader.Buffered() == 0 {
		reader = bufio.NewReaderSize(conn, 512)
	}
	// The wire does the gathering, so an idle socket needs next to no buffer for writing.
	return h.wire, bufio.NewReadWriter(reader, bufio.NewWriterSize(h.wire, 256)), nil
}
