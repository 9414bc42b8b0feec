package journal

import "github.com/playerkeep/playerkeep/internal/object"

// Record returns the stored form of a commit.
func (c *Commit) Record() []byte {
	size := 136 + len(c.Key) + len(c.Reason) + len(c.Result) + 64*len(c.Ledger)
	for i := range c.Patch {
		size += 64 + len(c.Patch[i].Value)
	}
	r := object.Open(newRecord(size)).Int("at", c.AtMS).Text("key", c.Key).Text("by", c.Author).Text("cause", c.Cause).Text("reason", c.Reason)
	r = r.Text("config", c.Config).Nonzero("rev", int64(c.Revision)).Text("writer", c.Writer)
	r = c.Patch.AppendJSON(r.Name("patch"))
	r = object.List(r.Raw("result", string(c.Result)), "ledger", c.Ledger, appendLine)
	r = object.List(r, "consumed", c.Consumed, func(to []byte, id *string) []byte { return object.Quote(to, *id) })
	return finishRecord(r.Close(), c.Seq)
}

func appendLine(to []byte, line *Line) []byte {
	r := object.Open(to).Int("amount", line.Amount).Nonzero("total", line.Total)
	r = r.Text("asset", line.Asset).Text("track", line.Track).Text("subject", line.Subject).Nonzero("at", line.AtMS)
	return r.Text("cause", line.Cause).Text("reason", line.Reason).Text("key", line.Key).Text("with", line.With).Close()
}
