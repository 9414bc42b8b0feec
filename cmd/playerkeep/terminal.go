package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// say prints one line. Characters that a terminal would act on are spelled out, so a player's text can
// neither move the cursor nor pass for a line of its own.
func say(format string, args ...any) {
	var line strings.Builder
	for _, r := range fmt.Sprintf(format, args...) {
		if unicode.IsGraphic(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	fmt.Println(line.String())
}

// newPlayerBar draws on a terminal only. Total is -1 if it is not known.
func newPlayerBar(total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("players"),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

// eachPage calls visit with the next that it last returned, until that is empty, and draws the progress.
func eachPage(visit func(after string) (players int64, next string, err error)) error {
	bar := newPlayerBar(-1)
	defer bar.Close()
	for after := ""; ; {
		players, next, err := visit(after)
		if after = next; err != nil || next == "" {
			return err
		}
		_ = bar.Add64(players) // Only drawing can fail.
	}
}

func newTable(header string) *tabwriter.Writer {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	return table
}
