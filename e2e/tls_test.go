package e2e

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/store/postgres/postgrestest"
)

// tlsWritePair writes cert.pem and key.pem, self-signed for one address, and returns a pool that trusts them.
func tlsWritePair(t *testing.T, shell *binary.Shell, ip string) *x509.CertPool {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), IPAddresses: []net.IP{net.ParseIP(ip)}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(nil, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	shell.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})))
	shell.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(shell.Read("cert.pem")))
	return pool
}

func tlsAwait(t *testing.T, output func() string, pattern string) (lastGroup string) {
	t.Helper()
	binary.Eventually(t, func() error {
		match := regexp.MustCompile(pattern).FindStringSubmatch(output())
		if match == nil {
			return fmt.Errorf("nothing matches %s", pattern)
		}
		lastGroup = match[len(match)-1]
		return nil
	})
	return lastGroup
}

var tlsServe = []string{"serve", "--listen", "127.0.0.1:0", "--config", "game.yaml", "--tls-cert", "cert.pem", "--tls-key", "key.pem"}

func TestTLSCertificatesAreReloaded(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", loadConfig)
	wantText(t, shell.Fail("serve", "--listen", "127.0.0.1:0", "--tls-cert", "cert.pem"), "given together")
	wantText(t, shell.Fail(tlsServe...), "--tls-cert and --tls-key", "cert.pem")
	first := tlsWritePair(t, shell, "127.0.0.1")
	_, output := shell.Background(tlsServe...)
	address := tlsAwait(t, output, `at https://(\S+)\n`)
	connect := func(roots *x509.CertPool) error {
		conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots})
		if err == nil {
			_ = conn.Close()
		}
		return err
	}
	shell.Write("cert.pem", "half a renewal")
	tlsAwait(t, output, "certificate stays as it is")
	if err := connect(first); err != nil {
		t.Errorf("with a broken file: %v", err)
	}
	second := tlsWritePair(t, shell, "127.0.0.1")
	binary.Eventually(t, func() error { return connect(second) })
}

func TestNodesLinkOverTLSOrSayWhyNot(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not read here")
	}
	t.Parallel()
	shell := newShell(t, "PLAYERKEEP_STORE="+postgrestest.URL(t))
	shell.Write("game.yaml", loadConfig)
	tlsWritePair(t, shell, "192.0.2.1")
	wantText(t, shell.Fail(tlsServe...), "set --advertise")

	tlsWritePair(t, shell, "127.0.0.1")
	_, distrusting := shell.Background(tlsServe...)
	shell.Env = append(shell.Env, "SSL_CERT_FILE="+filepath.Join(shell.Dir, "cert.pem"))
	_, trusting := shell.Background(tlsServe...)
	tlsAwait(t, trusting, `a node joined.*address=https://`)
	tlsAwait(t, distrusting, `a node cannot be reached.*x509`)
	wantText(t, shell.Succeed("config", "versions", "--server", tlsAwait(t, trusting, `at (https://\S+)\n`)), "file")
}

func TestEveryLineOfJSONLogsIsJSON(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGTERM")
	}
	t.Parallel()
	shell := binary.NewShell(t, "PLAYERKEEP_LOG_FORMAT=json", "PLAYERKEEP_LOG_LEVEL=debug", "PLAYERKEEP_LISTEN=127.0.0.1:0")
	process, output := shell.Background("serve", "--dev")
	shell.Succeed("backup", "--server", tlsAwait(t, output, `demo at (\S+)/demo/`), "game.backup")
	shell.Write("faulty.yaml", "game: pond\nassets: 1\nnonsense: 2\n")
	inUse, faulty := shell.Run("serve", "--dev"), shell.Run("serve", "--config", "faulty.yaml", "--store", "other")
	if err := process.Process.Signal(syscall.SIGTERM); err != nil || process.Wait() != nil || inUse.Code != 1 || faulty.Code != 1 {
		t.Errorf("the exit codes are %d, %d and %d", process.ProcessState.ExitCode(), inUse.Code, faulty.Code)
	}
	all := output() + inUse.Stdout + inUse.Stderr + faulty.Stdout + faulty.Stderr
	wantText(t, all, "server key is in", "Playerkeep serves", "shutting down", "already open", "faulty.yaml:3")
	for line := range strings.Lines(all) {
		if !jsontext.Value(line).IsValid() {
			t.Errorf("not JSON: %s", line)
		}
	}
}
