package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/textfile"
)

var (
	// ErrDamaged means that a file is not the JSON that it should be.
	ErrDamaged = errors.New("the file is damaged")
	// ErrNewer means that a later version of Landfall wrote a file. It may be read, but never rewritten.
	ErrNewer = errors.New("the file is from a newer Landfall: upgrade to change it")
)

const schemaKey = "schema"

// Decode reads a JSON object whose key "schema" (none means 1) is at most schema. With ErrNewer,
// into is filled as far as the file still fits it.
func Decode[T any](data []byte, schema int, into *T) error {
	data = textfile.Clean(data)
	err := checkVersion(data, schema)
	if errors.Is(err, ErrDamaged) {
		return err
	}
	if unfit := json.Unmarshal(data, into); unfit != nil && err == nil {
		return fmt.Errorf("%w: %w", ErrDamaged, unfit)
	}
	return err
}

func checkVersion(data []byte, schema int) error {
	var head *struct {
		Schema float64 `json:"schema"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case head == nil:
		return fmt.Errorf("%w: it holds no object", ErrDamaged)
	case head.Schema > float64(schema):
		return fmt.Errorf("%w (schema %v, and this one knows %d)", ErrNewer, head.Schema, schema)
	}
	return nil
}

// Encode writes a struct, or a pointer to one, with its schema. The keys of previous that the
// struct's type does not know are kept, at any depth. previous may be nil or damaged.
func Encode[T any](value T, schema int, previous []byte) ([]byte, error) {
	next, err := marshal(value)
	if err != nil {
		return nil, err
	}
	previous = textfile.Clean(previous)
	if err := checkVersion(previous, schema); errors.Is(err, ErrNewer) {
		return nil, err
	} else if err == nil {
		// What is lost by reading and writing the previous version is what the type does not know.
		understood := reflect.New(reflect.TypeOf(value)).Interface()
		if json.Unmarshal(previous, understood) == nil {
			if known, err := marshal(understood); err == nil {
				next = keep(previous, known, next)
			}
		}
	}
	fields := slices.DeleteFunc(members(next), func(m member) bool { return strings.EqualFold(m.key, schemaKey) })
	var out bytes.Buffer
	err = json.Indent(&out, object(slices.Insert(fields, 0, member{schemaKey, []byte(strconv.Itoa(schema))})), "", "  ")
	return append(out.Bytes(), '\n'), err
}

func marshal[T any](value T) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// keep returns next with the keys that stored has and known lacks.
func keep(stored, known, next json.RawMessage) json.RawMessage {
	stored = bytes.TrimSpace(stored)
	if len(stored) == 0 || len(known) == 0 || stored[0] != next[0] || known[0] != next[0] {
		return next
	}
	switch next[0] {
	case '{':
		return keepInObject(members(stored), members(known), members(next))
	case '[':
		return keepInList(items(stored), items(known), items(next))
	}
	return next
}

func keepInObject(stored, known, next []member) json.RawMessage {
	for _, old := range stored {
		k, n := find(known, old.key), find(next, old.key)
		switch {
		case k >= 0 && n >= 0:
			next[n].value = keep(old.value, known[k].value, next[n].value)
		case k < 0 && n < 0:
			next = append(next, old)
		}
	}
	return object(next)
}

// keepInList pairs each item with an unchanged one wherever that stood. If no item has moved, those
// left over are paired by position: they were edited in place.
func keepInList(stored, known, next []json.RawMessage) json.RawMessage {
	from, taken, moved := make([]int, len(next)), make([]bool, len(known)), len(next) < len(known)
	for i, item := range next {
		from[i] = -1
		for j := range known {
			if !taken[j] && bytes.Equal(known[j], item) {
				from[i], taken[j], moved = j, true, moved || i != j
				break
			}
		}
	}
	parts := make([][]byte, len(next))
	for i, j := range from {
		if j < 0 && !moved && i < len(known) {
			j = i
		}
		parts[i] = next[i]
		if j >= 0 && len(stored) == len(known) {
			parts[i] = keep(stored[j], known[j], next[i])
		}
	}
	return slices.Concat([]byte("["), bytes.Join(parts, []byte(",")), []byte("]"))
}

// member is one key of an object. A list of them keeps their order, which a map would not.
type member struct {
	key   string
	value json.RawMessage
}

// find prefers the exact key, and otherwise ignores letter case, as encoding/json does.
func find(list []member, key string) int {
	if i := slices.IndexFunc(list, func(m member) bool { return m.key == key }); i >= 0 {
		return i
	}
	return slices.IndexFunc(list, func(m member) bool { return strings.EqualFold(m.key, key) })
}

// members and items take apart JSON that is known to be valid.
func members(raw json.RawMessage) []member {
	var list []member
	decoder := json.NewDecoder(bytes.NewReader(raw))
	_, _ = decoder.Token()
	for decoder.More() {
		token, _ := decoder.Token()
		key, isKey := token.(string)
		m := member{key: key}
		if !isKey || decoder.Decode(&m.value) != nil {
			break
		}
		list = append(list, m)
	}
	return list
}

func items(raw json.RawMessage) []json.RawMessage {
	var list []json.RawMessage
	_ = json.Unmarshal(raw, &list)
	return list
}

func object(list []member) json.RawMessage {
	parts := make([][]byte, len(list))
	for i, m := range list {
		key, _ := marshal(m.key) // a string always encodes
		parts[i] = slices.Concat(key, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
}
