package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"strconv"
)

// conn is a keep-alive connection that reads only the HTTP that a Go server writes. The load generator
// shares its cores with the server, and net/http's client would take about half of them.
type conn struct {
	net.Conn
	reader  *bufio.Reader
	headers string
	request []byte
	reply   bytes.Buffer
}

// endpoint is where a server listens, and the bearer key it takes.
type endpoint struct{ address, key string }

func (c *endpoint) dial(ctx context.Context) (*conn, error) {
	opened, err := dialUntil(ctx, c.address)
	if err != nil {
		return nil, err
	}
	return &conn{
		Conn: opened, reader: bufio.NewReaderSize(opened, 32<<10),
		headers: " HTTP/1.1\r\nHost: " + c.address + "\r\nAuthorization: Bearer " + c.key + "\r\nContent-Type: application/json\r\nContent-Length: ",
	}, nil
}

// call returns a reply that is valid until the next call. route is a method and a path.
func (c *conn) call(route, body []byte, wantStatus string) ([]byte, error) {
	c.request = append(append(c.request[:0], route...), c.headers...)
	c.request = append(append(strconv.AppendInt(c.request, int64(len(body)), 10), "\r\n\r\n"...), body...)
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	line, err := c.reader.ReadSlice('\n')
	if err != nil {
		return nil, err
	}
	var unexpected string
	if !bytes.HasPrefix(bytes.TrimPrefix(line, []byte("HTTP/1.1 ")), []byte(wantStatus)) {
		unexpected = string(line)
	}
	reply, err := c.readReply()
	if unexpected != "" {
		return nil, fmt.Errorf("%s: %q: %.300s", route, unexpected, reply)
	}
	return reply, err
}

func (c *conn) readReply() ([]byte, error) {
	length, chunked := 0, false
	for {
		line, err := c.reader.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			break
		}
		if number, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			if length, err = strconv.Atoi(string(number)); err != nil {
				return nil, err
			}
		}
		chunked = chunked || string(line) == "Transfer-Encoding: chunked"
	}
	c.reply.Reset()
	if chunked {
		if _, err := c.reply.ReadFrom(httputil.NewChunkedReader(c.reader)); err != nil {
			return nil, err
		}
		_, err := c.reader.Discard(len("\r\n"))
		return c.reply.Bytes(), err
	}
	c.reply.Grow(length)
	reply := c.reply.AvailableBuffer()[:length]
	_, err := io.ReadFull(c.reader, reply)
	return reply, err
}

func (c *conn) close() { _ = c.Close() }
