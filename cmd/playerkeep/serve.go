package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/examples/fishing"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/stores"
	"github.com/playerkeep/playerkeep/server"
	"github.com/playerkeep/playerkeep/store/pebble"
)

type serveCommand struct {
	Config    string `placeholder:"FILE" help:"The game's config. It is published if it differs from the last one given here. Without it, the store's live config runs."`
	Store     string `default:"playerkeep-data" help:"A folder for the embedded store, or a postgres:// or cassandra:// URL."`
	Listen    string `default:"127.0.0.1:7420" help:"The address to serve on."`
	Advertise string `placeholder:"URL" help:"Where other nodes on the same database reach this one. The default is the listening address, or this host's name if that is every interface."`
	Dev       bool   `help:"Use the generation dev on loopback, reload the config on save, allow moving the clock, and serve the demo."`

	TLSCert string `name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain. It is read again when it changes."`
	TLSKey  string `name:"tls-key" placeholder:"FILE" help:"That certificate's private key."`

	ServerKey           []string `placeholder:"KEY" help:"Server keys, separated by commas. Without any, one is made and written to the key file."`
	KeyFile             string   `placeholder:"FILE" help:"Where to write that key. The default is server.key in the store's folder, or else playerkeep.key."`
	WebhookSecret       string   `placeholder:"SECRET" help:"Signs deliveries, if the config names a webhook."`
	RobloxWebhookSecret string   `placeholder:"SECRET" help:"Turns on Roblox's right-to-erasure webhook, whose requests it must have signed."`
	AllowOrigin         []string `placeholder:"URL" help:"Sites whose pages may call the API, or * for all."`

	JWKSURL         string   `name:"jwks-url" placeholder:"URL" help:"Accept player tokens signed with the keys at this address."`
	JWTIssuer       string   `name:"jwt-issuer" placeholder:"ISS" help:"The iss that those tokens must have."`
	JWTAudience     string   `name:"jwt-audience" placeholder:"AUD" help:"The aud that those tokens must have."`
	Guests          bool     `help:"Allow guest login by device secret."`
	GuestsPerMinute int      `default:"120" help:"How many guest logins one address may make in a minute."`
	TrustedProxy    []string `placeholder:"CIDR" help:"Proxies whose X-Forwarded-For header gives a guest's address."`

	Cache           byteSize      `default:"512MiB" help:"Memory for cached players."`
	History         longDuration  `default:"90d" help:"How long commits are kept. State and keys outlive it."`
	MaxSockets      int           `default:"50000" help:"How many WebSockets may be open."`
	MaxConnections  int           `default:"50000" help:"How many HTTP connections may be open, besides WebSockets."`
	MaxCalls        int           `default:"130000" help:"How many calls may be in flight."`
	MaxBuffered     byteSize      `default:"512MiB" help:"How much of requests may be held at once, and as much again of replies."`
	ShutdownTimeout time.Duration `default:"10s" help:"How long calls get to finish after SIGTERM."`
	logFlags

	// certificate is nil without TLS.
	certificate *certificate
}

// Validate is called by the parser.
func (c *serveCommand) Validate() error {
	switch {
	case c.Listen == "": // It would mean every interface.
		return errors.New("--listen must be an address such as 127.0.0.1:7420")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key must be given together")
	case c.MaxSockets < 1:
		return errors.New("--max-sockets must be at least 1")
	case c.MaxConnections < 1:
		return errors.New("--max-connections must be at least 1")
	case c.MaxCalls < 1:
		return errors.New("--max-calls must be at least 1")
	case c.GuestsPerMinute < 1:
		return errors.New("--guests-per-minute must be at least 1")
	case c.ShutdownTimeout <= 0:
		return errors.New("--shutdown-timeout must be more than 0s")
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context) error {
	logger := c.logger()
	slog.SetDefault(logger) // Some libraries write to the standard log.
	err := c.run(ctx, logger)
	if err != nil && c.LogFormat == "json" {
		logger.Error("the server failed", "error", err.Error())
		os.Exit(1)
	}
	return err
}

// announce tells whoever started the server where things are. With JSON logs, all output is the log.
func (c *serveCommand) announce(format string, args ...any) {
	if c.LogFormat == "json" {
		slog.Info(fmt.Sprintf(format, args...))
	} else {
		fmt.Printf(format+"\n", args...)
	}
}

func (c *serveCommand) run(ctx context.Context, logger *slog.Logger) (err error) {
	if c.TLSCert != "" {
		if c.certificate, err = loadCertificate(c.TLSCert, c.TLSKey); err != nil {
			return err
		}
		go c.certificate.reloadOnChange(ctx, logger)
	}
	listener, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	if c.Advertise == "" && !stores.IsFolder(c.Store) {
		if c.Advertise, err = c.defaultAdvertise(listener); err != nil {
			return err
		}
	}
	allowForSyncs()
	go followCache(ctx, int64(c.Cache))
	keep, err := c.open(ctx, logger)
	if err != nil {
		return err
	}
	return errors.Join(c.serve(ctx, keep, listener, logger), keep.Close())
}

func (c *serveCommand) open(ctx context.Context, logger *slog.Logger) (*playerkeep.Keep, error) {
	options := playerkeep.Options{
		ConfigFile: c.Config, Dev: c.Dev, CacheBytes: int64(c.Cache), History: time.Duration(c.History),
		WebhookSecret: c.WebhookSecret, Logger: logger,
	}
	if c.Dev && c.Config == "" {
		options.ConfigYAML = fishing.Config
	}
	opened, err := stores.Open(ctx, c.Store, logger, pebble.WithIndexSize(int64(c.Cache)/8))
	if err != nil {
		return nil, err
	}
	keep, err := playerkeep.Open(ctx, opened, options)
	if errors.Is(err, engine.ErrNoConfig) {
		err = fmt.Errorf("%w\nWrite one with \"playerkeep init\" and pass it as --config, or try the example game with --dev", err)
	}
	return keep, err
}

func (c *serveCommand) serve(ctx context.Context, keep *playerkeep.Keep, listener net.Listener, logger *slog.Logger) error {
	running, address := engine.Of(keep), c.scheme()+listener.Addr().String()
	keys, err := c.serverKeys(running, logger)
	if err != nil {
		return err
	}
	api, err := server.New(keep, server.Options{
		Keys: keys, AllowedOrigins: c.AllowOrigin, MaxSockets: c.MaxSockets, RobloxWebhookSecret: c.RobloxWebhookSecret, Advertise: c.Advertise,
		MaxConnections: c.MaxConnections, MaxCalls: c.MaxCalls, MaxBufferedBytes: int64(c.MaxBuffered),
		JWKSURL: c.JWKSURL, JWTIssuer: c.JWTIssuer, JWTAudience: c.JWTAudience,
		Guests: c.Guests, GuestsPerMinute: c.GuestsPerMinute, TrustedProxies: c.TrustedProxy,
	})
	if err != nil {
		return err
	}
	httpServer := &http.Server{
		Handler: api, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
	}
	api.LimitConnections(httpServer)
	cfg := running.Config()
	c.announce("Playerkeep serves the game %s, generation %s, at %s", cfg.Game, cfg.Generation, address)
	if c.Dev && cfg.Game == fishing.Game {
		httpServer.Handler = fishing.Handler(keep, api)
		c.announce("Play the demo at %s/demo/", address)
	}
	if c.Dev && c.Config != "" {
		go reloadOnSave(ctx, running, c.Config)
	}

	failed := make(chan error, 1)
	if c.certificate == nil {
		go func() { failed <- httpServer.Serve(listener) }()
	} else {
		httpServer.TLSConfig = c.certificate.config()
		go func() { failed <- httpServer.ServeTLS(listener, "", "") }()
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	return c.shutDown(api, httpServer, logger)
}

// closeTimeout bounds closing the engine and the store, after the calls have had their time.
const closeTimeout = 5 * time.Second

func (c *serveCommand) shutDown(api *server.Handler, httpServer *http.Server, logger *slog.Logger) error {
	logger.Info("shutting down")
	time.AfterFunc(c.ShutdownTimeout+closeTimeout, func() {
		logger.Error("the store did not close in time; everything acknowledged is durable")
		os.Exit(1)
	})
	ctx, cancel := context.WithTimeout(context.Background(), c.ShutdownTimeout)
	defer cancel()
	api.Shutdown(ctx)
	if httpServer.Shutdown(ctx) != nil {
		logger.Warn("some calls did not finish in time, and were cut off")
		return httpServer.Close()
	}
	return nil
}
