package binary

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/playerkeep/playerkeep/internal/client"
)

// Server is a "playerkeep serve" on a port of its own, which it keeps across restarts.
type Server struct {
	// Address is the host and port, and URL has http:// in front.
	Address, URL string

	shell  *Shell
	args   []string
	cmd    *exec.Cmd
	exited chan struct{}
	output *transcript
}

var announcement = regexp.MustCompile(`Playerkeep serves .* at http://(\S+)\n`)

// Serve starts a server with any flags but --listen, and returns once it listens. It ends with the test.
func (s *Shell) Serve(args ...string) *Server {
	s.t.Helper()
	server := &Server{Address: "127.0.0.1:0", shell: s, args: args}
	server.Start()
	server.URL = "http://" + server.Address
	return server
}

// Start runs a server that has exited again, with the same flags and port.
func (s *Server) Start() {
	t := s.shell.t
	t.Helper()
	cmd := s.shell.command(context.Background(), slices.Concat([]string{"serve", "--listen", s.Address}, s.args)...)
	exited, output := make(chan struct{}), &transcript{}
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.cmd, s.exited, s.output = cmd, exited, output
	go func() {
		_ = cmd.Wait() // Wait reports the exit code.
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have exited.
		if <-exited; t.Failed() {
			t.Logf("the server's output:\n%s", output)
		}
	})
	Eventually(t, func() error {
		if match := announcement.FindStringSubmatch(output.String()); match != nil {
			s.Address = match[1]
			return nil
		}
		select {
		case <-exited:
			t.Fatalf("the server exited %d as it started", cmd.ProcessState.ExitCode())
		default:
		}
		return fmt.Errorf("the server %q has not printed its address", s.args)
	})
}

// Signal sends the process a signal.
func (s *Server) Signal(signal os.Signal) {
	s.shell.t.Helper()
	if err := s.cmd.Process.Signal(signal); err != nil {
		s.shell.t.Fatal(err)
	}
}

// Wait returns the exit code, once there is one.
func (s *Server) Wait() int {
	s.shell.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.shell.t.Fatal("the server did not exit")
	}
	return s.cmd.ProcessState.ExitCode()
}

// Kill is kill -9.
func (s *Server) Kill() {
	s.shell.t.Helper()
	s.Signal(os.Kill)
	s.Wait()
}

// Output is all that the latest process has printed and logged.
func (s *Server) Output() string { return s.output.String() }

// AwaitOutput waits until the output holds text.
func (s *Server) AwaitOutput(text string) {
	s.shell.t.Helper()
	Eventually(s.shell.t, func() error {
		if !strings.Contains(s.Output(), text) {
			return fmt.Errorf("the server has not printed %q", text)
		}
		return nil
	})
}

// Client calls the server with a server key or a player token.
func (s *Server) Client(credential string) *client.Client {
	s.shell.t.Helper()
	made, err := client.New(s.URL, credential)
	if err != nil {
		s.shell.t.Fatal(err)
	}
	return made
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
