package api

import (
	"bytes"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/object"
)

// An error's text can quote bytes that are not UTF-8.
var lenient = jsontext.AllowInvalidUTF8(true)

// WriteReply encodes a reply or a problem.
func WriteReply(buffer *bytes.Buffer, reply any) error {
	// These carry a player's JSON, which is valid already and which marshalling would scan again.
	switch reply := reply.(type) {
	case *EncodedState:
		buffer.WriteString(string(reply.Value))
	case *Committed:
		r := object.Open(buffer.AvailableBuffer()).Int("seq", int64(reply.Seq)).Raw("duplicate", strconv.FormatBool(reply.Duplicate))
		buffer.Write(withPatch(r, reply.Patch).Raw("result", string(reply.Result)).Close())
	case *Claimed:
		return reply.write(buffer)
	default:
		return json.MarshalWrite(buffer, reply, lenient)
	}
	return nil
}

func (c *Claimed) write(buffer *bytes.Buffer) error {
	r := object.Open(buffer.AvailableBuffer()).Text("status", c.Status).Text("period", c.Period).Int("streak", c.Streak)
	r = r.Text("reward", c.Reward).Text("transaction", c.Transaction)
	if !c.NextAt.IsZero() {
		r = r.Text("next_at", c.NextAt.Format(time.RFC3339Nano))
	}
	if c.Granted != nil {
		granted, err := json.Marshal(c.Granted)
		if err != nil {
			return err
		}
		r = append(r.Name("granted"), granted...)
	}
	buffer.Write(withPatch(r.Nonzero("seq", int64(c.Seq)), c.Patch).Close())
	return nil
}

func withPatch(r object.Builder, patch document.Patch) object.Builder {
	if patch == nil {
		return r
	}
	return patch.AppendJSON(r.Name("patch"))
}
