package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/playerkeep/playerkeep/internal/client"
)

// child is a process that serves HTTP on a port of its own choice.
type child struct {
	path      string
	args, env []string
	endpoint

	cmd *exec.Cmd
	// api is for what is not timed.
	api *client.Client
}

func newChild(path string, args []string, env ...string) *child {
	key := rand.Text()
	// The user's own settings would make the figures those of something other than the defaults.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PLAYERKEEP_") })
	return &child{path: path, args: args, endpoint: endpoint{key: key}, env: slices.Concat(inherited, env, []string{"PLAYERKEEP_SERVER_KEY=" + key})}
}

// start returns once the process has printed its address.
func (c *child) start(ctx context.Context) error {
	c.cmd = exec.CommandContext(ctx, c.path, c.args...)
	c.cmd.Env, c.cmd.Stderr = c.env, os.Stderr
	output, err := c.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := c.cmd.Start(); err != nil {
		return err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "http://"); found {
			c.address = address
			c.api, err = client.New("http://"+address, c.key)
			return err
		}
	}
	return fmt.Errorf("the server ended before it listened: %w", c.cmd.Wait())
}

func (c *child) pid() int { return c.cmd.Process.Pid }

// close kills the process, so that it has no chance to save anything.
func (c *child) close() {
	if c.cmd.Process != nil {
		_ = c.cmd.Process.Kill()
		_ = c.cmd.Wait()
	}
}

// stop lets the process end in good order, where the system has a signal for that.
func (c *child) stop() {
	if c.cmd.Process.Signal(os.Interrupt) == nil {
		_ = c.cmd.Wait()
	}
	c.close()
}

func (c *child) profile(ctx context.Context, to io.Writer, seconds int) error {
	body, err := c.api.Open(ctx, "GET", fmt.Sprintf("%s?seconds=%d", profilePath, seconds), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(to, body)
	return err
}
