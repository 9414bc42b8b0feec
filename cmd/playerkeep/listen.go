package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
)

func (c *serveCommand) listen(ctx context.Context) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if c.Dev && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("--dev listens on loopback only, and %s is not", c.Listen)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", address.String())
}

func (c *serveCommand) scheme() string {
	if c.certificate != nil {
		return "https://"
	}
	return "http://"
}

func (c *serveCommand) defaultAdvertise(listener net.Listener) (string, error) {
	bound := listener.Addr().(*net.TCPAddr)
	host := bound.IP.String()
	if name, err := os.Hostname(); err == nil && bound.IP.IsUnspecified() {
		host = name
	}
	if c.certificate != nil {
		if err := c.certificate.current.Load().Leaf.VerifyHostname(host); err != nil {
			return "", fmt.Errorf("other nodes could not reach this one at %s: set --advertise to an https:// address that the certificate names (%w)", host, err)
		}
	}
	return c.scheme() + net.JoinHostPort(host, strconv.Itoa(bound.Port)), nil
}
