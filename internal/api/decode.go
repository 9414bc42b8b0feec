package api

import (
	"bytes"
	"errors"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/problem"
)

var strict = json.RejectUnknownMembers(true)

// Decode reads a JSON object strictly. An empty body is an empty object.
func Decode(body []byte, into any) error {
	if body = bytes.TrimSpace(body); len(body) == 0 {
		return nil
	}
	if body[0] != '{' {
		return problem.Invalid.With("the body must be a JSON object")
	}
	return unmarshal(body, into)
}

// DecodeValue reads any JSON value strictly. An absent one changes nothing.
func DecodeValue(value document.Value, into any) error {
	if value == "" {
		return nil
	}
	return unmarshal([]byte(value), into)
}

func unmarshal(text []byte, into any) error {
	if err := json.Unmarshal(text, into, strict); err != nil {
		return explain(err)
	}
	return nil
}

// explain names the field at fault, and no Go type.
func explain(err error) error {
	if refusal, refused := errors.AsType[*problem.Problem](err); refused {
		return refusal
	}
	kind := problem.Invalid
	if errors.Is(err, document.ErrTooDeep) || errors.Is(err, document.ErrTooLarge) {
		kind = problem.TooLarge
	}
	if syntax, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed {
		return kind.At(shorten(syntax.JSONPointer), "is not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
	meaning, mistyped := errors.AsType[*json.SemanticError](err)
	switch {
	case !mistyped:
		return kind.With("%v", err)
	case errors.Is(err, json.ErrUnknownName):
		return kind.At(shorten(meaning.JSONPointer), "is not a known field")
	case meaning.GoType == reflect.TypeFor[document.Value]():
		return kind.At(shorten(meaning.JSONPointer), "%v", meaning.Err)
	}
	return kind.At(shorten(meaning.JSONPointer), "must be %s", describe(meaning.GoType))
}

func shorten(pointer jsontext.Pointer) string {
	return strings.ToValidUTF8(string(pointer[:min(len(pointer), 256)]), "")
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[time.Time]() {
		return "an RFC 3339 time, such as 2027-01-31T12:00:00Z"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	}
	return "a whole number in range, written with digits alone"
}

// DecodeList stops at a limit, so that a list of tiny items cannot cost a hundred times its size.
func DecodeList[T any](dec *jsontext.Decoder, into *[]T, limit int) error {
	return decodeWeighed(dec, into, limit, func(*T) int { return 1 })
}

func decodeWeighed[T any](dec *jsontext.Decoder, into *[]T, limit int, weigh func(*T) int) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, into)
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	*into = []T{}
	for total := 0; dec.PeekKind() != ']'; {
		var zero T
		*into = append(*into, zero)
		item := &(*into)[len(*into)-1]
		if err := json.UnmarshalDecode(dec, item); err != nil {
			return err
		}
		if total += weigh(item); total > limit {
			return problem.TooLarge.At(string(dec.StackPointer().Parent()), "holds at most %d items", limit)
		}
	}
	_, err := dec.ReadToken()
	return err
}

// QueryFields returns the fields of a request that a GET can carry, by their JSON names.
func QueryFields(request reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range request.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" && field.Type.Kind() != reflect.Map {
			fields[name] = field
		}
	}
	return fields
}

// QueryBody turns a GET's query into the body of the same call.
func QueryBody(call *Call, rawQuery string) ([]byte, error) {
	if rawQuery == "" {
		return nil, nil
	}
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, problem.Invalid.With("the query is malformed")
	}
	fields, body := QueryFields(call.Request), map[string]any{}
	for name, values := range query {
		field, known := fields[name]
		if at := shorten(jsontext.Pointer("").AppendToken(name)); !known {
			return nil, problem.Invalid.At(at, "is not a known parameter")
		} else if len(values) > 1 {
			return nil, problem.Invalid.At(at, "is given more than once")
		}
		body[name] = values[0]
		if field.Type.Kind() == reflect.Bool && (values[0] == "true" || values[0] == "false") {
			body[name] = values[0] == "true"
		} else if n, err := strconv.ParseUint(values[0], 10, 64); err == nil && field.Type.Kind() != reflect.String {
			body[name] = n
		}
	}
	text, err := json.Marshal(body)
	if err != nil {
		return nil, problem.Invalid.With("the query must be UTF-8")
	}
	return text, nil
}
