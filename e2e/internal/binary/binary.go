// Package binary builds the playerkeep command, and runs it for tests as a user would.
package binary

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait. It is long, since it is there to end a hang and not to measure speed.
const patience = 90 * time.Second

const mainPackage = "github.com/playerkeep/playerkeep/cmd/playerkeep"

var folder string

// Main runs a package's tests and then removes the binary. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if folder, err = os.MkdirTemp("", "playerkeep-binary"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	if folder == "" {
		return "", errors.New("TestMain must call binary.Main")
	}
	path := filepath.Join(folder, "playerkeep.exe") // Windows needs the suffix, and the others ignore it.
	output, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, mainPackage).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	return path, noteSources()
})

// noteSources looks at each source file, which is how "go test" learns that a cached result depends on it.
func noteSources() error {
	const eachFile = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	files, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f", eachFile, mainPackage).Output()
	for file := range strings.Lines(string(files)) {
		_, _ = os.Stat(strings.TrimSpace(file))
	}
	return err
}

// Shell is where commands run. Of the PLAYERKEEP_ variables, they see only those in Env.
type Shell struct {
	Dir string
	Env []string

	t    testing.TB
	path string
}

// NewShell returns a shell in an empty folder. The first one builds the binary.
func NewShell(t testing.TB, env ...string) *Shell {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return &Shell{Dir: t.TempDir(), Env: env, t: t, path: path}
}

// Write saves a file in the shell's folder.
func (s *Shell) Write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// Read returns a file of the shell's folder.
func (s *Shell) Read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

func (s *Shell) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.path, args...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PLAYERKEEP_") })
	cmd.Dir, cmd.Env = s.Dir, append(inherited, s.Env...)
	return cmd
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end.
func (s *Shell) Run(args ...string) Result {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := s.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		s.t.Fatalf("playerkeep %q: %v\n%s%s", args, err, &stdout, &stderr)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Succeed runs a command that must exit 0, and returns its standard output.
func (s *Shell) Succeed(args ...string) string {
	s.t.Helper()
	result := s.Run(args...)
	if result.Code != 0 {
		s.t.Fatalf("playerkeep %q exited %d:\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Fail runs a command that must fail, and returns its standard error.
func (s *Shell) Fail(args ...string) string {
	s.t.Helper()
	result := s.Run(args...)
	if result.Code == 0 {
		s.t.Fatalf("playerkeep %q succeeded:\n%s%s", args, result.Stdout, result.Stderr)
	}
	return result.Stderr
}

// Eventually waits until check returns nil.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Since(start) > patience {
			t.Fatal(err)
		}
	}
}
