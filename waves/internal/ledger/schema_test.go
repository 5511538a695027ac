package ledger_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"landfall/waves/internal/ledger"
)

type step struct {
	Name string `json:"name"`
	Done bool   `json:"done,omitempty"`
}

type record struct {
	Phase string `json:"phase"`
	Note  string `json:"note,omitempty"`
	Ext   struct {
		Steps []step `json:"steps"`
	} `json:"ext"`
}

const storedRecord = "\ufeff" + `{"Phase": "a", "note": "gone", "big": 12345678901234567890,
	"ext": {"theirs": {"<k>": [1]}, "steps": [{"name": "x", "by": "X"}, {"name": "y", "by": "Y"}]}}`

func TestUnknownKeysSurviveAtAnyDepth(t *testing.T) {
	for want, edit := range map[string]func([]step) []step{
		`{"name":"x","by":"X"},{"name":"y","done":true,"by":"Y"},{"name":"z"}`: func(s []step) []step {
			s[1].Done = true
			return append(s, step{Name: "z"})
		},
		`{"name":"y","by":"Y"},{"name":"z"}`: func(s []step) []step { return append(s[1:], step{Name: "z"}) },
	} {
		var r record
		must(t, ledger.Decode([]byte(storedRecord), 1, &r))
		r.Phase, r.Note, r.Ext.Steps = "b", "", edit(r.Ext.Steps)
		data, err := ledger.Encode(&r, 1, []byte(storedRecord))
		var got bytes.Buffer
		must(t, errors.Join(err, json.Compact(&got, data)))
		if want = `{"schema":1,"phase":"b","ext":{"steps":[` + want + `],"theirs":{"<k>":[1]}},"big":12345678901234567890}`; got.String() != want {
			t.Errorf("got  %s\nwant %s", &got, want)
		}
	}
}

func TestANewerFileIsReadButNeverRewritten(t *testing.T) {
	newer := []byte(`{"schema": 2, "ext": "reshaped", "phase": "building"}`)
	var r record
	if err := ledger.Decode(newer, 1, &r); !errors.Is(err, ledger.ErrNewer) || r.Phase != "building" {
		t.Errorf("read %+v, %v", r, err)
	}
	if _, err := ledger.Encode(r, 1, newer); !errors.Is(err, ledger.ErrNewer) {
		t.Errorf("wrote with %v", err)
	}
}

func TestDamageIsTyped(t *testing.T) {
	for _, text := range []string{"", "null", "[]", `{"phase": "a"`, `{"phase": 1}`, `{"schema": "one"}`, "{}{}", "<<<<<<< HEAD\n{}"} {
		if err := ledger.Decode([]byte(text), 1, new(record)); !errors.Is(err, ledger.ErrDamaged) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func FuzzRewriteIsStable(f *testing.F) {
	f.Add([]byte(storedRecord))
	f.Add([]byte(`{"SCHEMA": 0}`))
	f.Add([]byte(`{"ext": {"steps": [null, 1]}, "ext": {"steps": [{}]}, "SCHEMA": 0}`))
	f.Fuzz(func(t *testing.T, stored []byte) {
		var r record
		if errors.Is(ledger.Decode(stored, 1, &r), ledger.ErrNewer) {
			return
		}
		r.Phase = "next"
		once, err := ledger.Encode(r, 1, stored)
		must(t, err)
		var back record
		must(t, ledger.Decode(once, 1, &back))
		if twice, err := ledger.Encode(back, 1, once); err != nil || back.Phase != "next" || !bytes.Equal(once, twice) {
			t.Fatalf("first:\n%s\nthen:\n%s\n%v", once, twice, err)
		}
	})
}
