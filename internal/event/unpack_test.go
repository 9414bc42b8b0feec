package event

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/problem"
)

var errShort = errors.New("is cut short")

// Unpack reads a frame of one of the schemas. It accepts only what [Pack] could have written, and
// leaves out the optional fields that are absent.
func Unpack(schemas []config.Event, frame []byte) (name string, fields document.Value, err error) {
	if len(frame) > MaxFrameBytes {
		return "", "", errTooLarge
	}
	rest := reader(frame)
	id, err := rest.unsigned(idBytes)
	if err != nil {
		return "", "", problem.Invalid.With("the frame %v", err)
	}
	found := slices.IndexFunc(schemas, func(schema config.Event) bool { return schema.ID() == uint16(id) })
	if found < 0 {
		return "", "", problem.Invalid.With("no event has the id %d; the frame may come from another config", id)
	}
	schema := schemas[found]
	values := make(map[string]document.Value, len(schema.Fields))
	for _, field := range schema.Fields {
		if values[field.Name], err = rest.field(field); err != nil {
			return "", "", problem.Invalid.At(pointer(field.Name), "%v", err)
		}
	}
	if len(rest) > 0 {
		return "", "", problem.Invalid.With("the frame goes on after its last field")
	}
	return schema.Name, document.Object(values), nil
}

// reader is the part of a frame that is still to be read.
type reader []byte

func (r *reader) field(field config.EventField) (document.Value, error) {
	if field.Optional {
		if present, err := r.flag(); !present {
			return "", err
		}
	}
	if !field.List {
		return r.scalar(field.Scalar)
	}
	count, err := r.length()
	if err != nil {
		return "", err
	}
	items := make([]document.Value, count)
	for i := range items {
		if items[i], err = r.scalar(field.Scalar); err != nil {
			return "", err
		}
	}
	return document.List(items), nil
}

func (r *reader) scalar(scalar string) (document.Value, error) {
	switch scalar {
	case "bool":
		on, err := r.flag()
		return document.Value(strconv.FormatBool(on)), err
	case "string":
		return r.text()
	case "f32":
		bits, err := r.unsigned(4)
		return finite(float64(math.Float32frombits(uint32(bits))), err)
	case "f64":
		bits, err := r.unsigned(8)
		return finite(math.Float64frombits(bits), err)
	}
	kind := integers[scalar]
	bits, err := r.unsigned(kind.bytes)
	n := int64(bits)
	if n > kind.max {
		n -= 1 << (8 * kind.bytes)
	}
	return document.Int(n), err
}

func finite(n float64, err error) (document.Value, error) {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return "", errors.New("is not a finite number")
	}
	return document.Value(jsontext.AppendFloat(nil, n, 64)), err
}

func (r *reader) text() (document.Value, error) {
	length, err := r.length()
	if err != nil {
		return "", err
	}
	text := r.take(length)
	if !utf8.Valid(text) {
		return "", errors.New("is not valid UTF-8")
	}
	return document.String(string(text)), nil
}

func (r *reader) flag() (bool, error) {
	flag, err := r.unsigned(1)
	if flag > 1 {
		return false, errors.New("has a flag that is neither 0 nor 1")
	}
	return flag == 1, err
}

// length reads a count of bytes or items, which is never more than the bytes that are left.
func (r *reader) length() (int, error) {
	length, size := binary.Uvarint(*r)
	if size <= 0 || length > uint64(len(*r)-size) {
		return 0, errShort
	}
	if last := r.take(size)[size-1]; last == 0 && size > 1 {
		return 0, errors.New("has a length that is not in its shortest form")
	}
	return int(length), nil
}

func (r *reader) unsigned(size int) (uint64, error) {
	if len(*r) < size {
		return 0, errShort
	}
	var padded [8]byte
	copy(padded[:], r.take(size))
	return binary.LittleEndian.Uint64(padded[:]), nil
}

func (r *reader) take(size int) []byte {
	taken := (*r)[:size]
	*r = (*r)[size:]
	return taken
}
