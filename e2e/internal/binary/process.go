package binary

import (
	"os/exec"
)

// Background starts a command that ends with the test, for one whose output [Shell.Serve] cannot follow.
// It returns the process, and a function that gives all its output so far.
func (s *Shell) Background(args ...string) (*exec.Cmd, func() string) {
	s.t.Helper()
	cmd, output := s.command(s.t.Context(), args...), &transcript{}
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		if _ = cmd.Wait(); s.t.Failed() {
			s.t.Logf("the output of %q:\n%s", args, output)
		}
	})
	return cmd, output.String
}
