package main

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/playerkeep/playerkeep/internal/config"
)

type logFlags struct {
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
	LogLevel  slog.Level `default:"info" help:"debug, info, warn or error. At debug, every call's outcome is logged."`
}

func (f logFlags) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes < 1<<20 || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size of at least 1MiB, such as 512MiB or 2GB", text)
	}
	*s = byteSize(bytes)
	return nil
}

// longDuration also takes days, as the config does.
type longDuration time.Duration

func (d *longDuration) UnmarshalText(text []byte) error {
	duration, err := config.ParseDuration(string(text))
	if err != nil || duration <= 0 {
		return fmt.Errorf("%q is not a time such as 90d or 12h", text)
	}
	*d = longDuration(duration)
	return nil
}
