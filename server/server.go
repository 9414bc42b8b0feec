// Package server is Playerkeep's HTTP and WebSocket API. It translates, and holds no game rules.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/cluster"
	"github.com/playerkeep/playerkeep/internal/console"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/signin"
)

// Options configure a [Handler].
type Options struct {
	// Keys are the server keys. To rotate one, add the new key, move the servers over, then drop the old.
	// With none, only player tokens are accepted.
	Keys []string
	// AllowedOrigins are the sites, such as "https://game.example", whose pages may call the API besides
	// the API's own. "*" allows all.
	AllowedOrigins []string
	// MaxSockets bounds the open WebSockets. The default is 50,000.
	MaxSockets int
	// MaxConnections bounds the other connections, given [Handler.LimitConnections]. The default is 50,000.
	MaxConnections int
	// MaxCalls bounds the calls in flight. The default is 130,000.
	MaxCalls int
	// MaxBufferedBytes bounds the requests held at once, and apart from them the replies. The default is 512 MiB.
	MaxBufferedBytes int64
	// RobloxWebhookSecret turns on Roblox's right-to-erasure webhook, whose requests it must have signed.
	RobloxWebhookSecret string
	// Advertise is the address at which other nodes reach this handler, such as "http://10.0.0.5:7420".
	// With it, nodes on a shared store send each player's calls to one of them. Without it they are just as
	// safe, but slower when they serve the same player.
	Advertise string

	// JWKSURL, JWTIssuer and JWTAudience, given together, make an identity provider's tokens count as player
	// tokens. The URL is https, or http on loopback. The other two must match a token's iss and aud.
	JWKSURL, JWTIssuer, JWTAudience string
	// Guests lets anyone get a player of their own from a secret that their device makes.
	Guests bool
	// GuestsPerMinute bounds the guest logins from one address. The default is 120.
	GuestsPerMinute int
	// TrustedProxies are the addresses or CIDR ranges whose X-Forwarded-For header is believed.
	TrustedProxies []string
}

// Handler serves the API at /v1/, and /healthz, /metrics and /openapi.json. To mount it elsewhere, use
// [http.StripPrefix].
type Handler struct {
	engine  *engine.Engine
	options Options
	keys    serverKeys
	metrics http.Handler
	console http.Handler
	sockets sockets

	admission   admission
	connections connections
	// node is nil unless an address is advertised.
	node *cluster.Node
	// issuer is nil unless one is configured.
	issuer     *signin.Issuer
	guestLimit *signin.AddressLimit

	readiness *engine.Readiness
	backingUp sync.Mutex
	draining  atomic.Bool
}

// New returns the API of an embedded Keep.
func New(keep *playerkeep.Keep, options Options) (*Handler, error) {
	h := &Handler{engine: engine.Of(keep), options: options}
	if h.engine == nil {
		return nil, errors.New("only an embedded Keep can be served")
	}
	for _, origin := range options.AllowedOrigins {
		if parsed, err := url.Parse(origin); origin != "*" && (err != nil || parsed.Host == "" || origin != parsed.Scheme+"://"+parsed.Host) {
			return nil, fmt.Errorf("the allowed origin %q must look like https://game.example, with no path", origin)
		}
	}
	if err := options.checkLimits(); err != nil {
		return nil, err
	}
	if err := h.keys.init(options.Keys); err != nil {
		return nil, err
	}
	if err := h.initSignIn(); err != nil {
		return nil, err
	}
	h.sockets.limit = cmp.Or(options.MaxSockets, 50_000)
	h.connections.limit = int64(cmp.Or(options.MaxConnections, 50_000))
	h.admission = newAdmission(options)
	h.console = console.New(h.engine, options.TrustedProxies...)
	h.initMonitoring()
	if options.Advertise == "" {
		return h, nil
	}
	var err error
	if h.node, err = cluster.Join(h.engine, options.Advertise); err != nil {
		return nil, err
	}
	return h, nil
}

// Shutdown fails /healthz, hands this node's players to the others, ends the calls that are only waiting,
// and closes the WebSockets once their calls are answered or ctx ends. Call it before
// [http.Server.Shutdown], which waits for long polls and knows nothing of WebSockets.
func (h *Handler) Shutdown(ctx context.Context) {
	h.draining.Store(true)
	if h.node != nil {
		h.node.Leave()
		defer h.node.Close(ctx)
	}
	h.engine.Drain()
	h.sockets.closeAll(ctx)
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer h.reportPanic(w)
	if h.answerCORS(w, r) {
		return
	}
	path := r.URL.EscapedPath()
	if err := h.connections.check(w, r, path); err != nil {
		writeProblem(w, h.engine.Reject("", "", err))
		return
	}
	switch path {
	case "/v1/batch":
		h.only(http.MethodPost, h.serveBatch, w, r)
	case "/v1/stream":
		h.only(http.MethodGet, h.serveStream, w, r)
	case "/v1/guests":
		h.only(http.MethodPost, h.serveGuests, w, r)
	case "/v1/sign-in":
		h.only(http.MethodPost, h.serveSignIn, w, r)
	case "/v1/webhooks/roblox":
		h.only(http.MethodPost, h.serveRobloxWebhook, w, r)
	case "/v1/backup":
		h.only(http.MethodGet, h.serveBackup, w, r)
	case cluster.Path:
		h.only(http.MethodGet, h.serveNode, w, r)
	case "/healthz":
		h.only(http.MethodGet, h.serveHealth, w, r)
	case "/metrics":
		h.only(http.MethodGet, h.serveMetrics, w, r)
	case "/openapi.json":
		h.only(http.MethodGet, serveOpenAPI, w, r)
	default:
		if name, isCall := strings.CutPrefix(path, "/v1/"); isCall {
			h.serveCall(w, r, name)
		} else if path == "/console" || strings.HasPrefix(path, "/console/") {
			h.console.ServeHTTP(w, r)
		} else {
			writeProblem(w, problem.NotFound.With("the API is under /v1/, and is described at /openapi.json"))
		}
	}
}

// reportPanic answers, and puts the fault among the diagnostics. net/http would only drop the connection.
func (h *Handler) reportPanic(w http.ResponseWriter) {
	switch fault := recover(); fault {
	case nil:
	case http.ErrAbortHandler:
		panic(fault)
	default:
		writeProblem(w, h.engine.Reject("", "", fmt.Errorf("panic: %v\n%s", fault, debug.Stack())))
	}
}

func (h *Handler) only(method string, serve func(http.ResponseWriter, *http.Request) error, w http.ResponseWriter, r *http.Request) {
	err := checkMethod(w, r, method)
	if err == nil {
		err = serve(w, r)
	}
	if err != nil {
		writeProblem(w, h.engine.Reject("", r.URL.Path, err))
	}
}

func checkMethod(w http.ResponseWriter, r *http.Request, allowed ...string) error {
	if slices.Contains(allowed, r.Method) || r.Method == http.MethodHead && slices.Contains(allowed, http.MethodGet) {
		return nil
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return problem.MethodNotAllowed.With("use %s", strings.Join(allowed, " or "))
}

func (h *Handler) serveNode(w http.ResponseWriter, r *http.Request) error {
	if h.node == nil {
		return problem.Unauthorized.With("this server is not one of several nodes")
	}
	return h.node.Serve(w, r)
}
