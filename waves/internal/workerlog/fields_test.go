package workerlog

import (
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
)

// A question's paths and an attempt's spend arrive as they were said, whatever a path or a proof is called.
func FuzzFieldsArrive(f *testing.F) {
	f.Add("docs/a b.md", "unit", uint32(42), uint32(48000))
	f.Add("--> <!-- landfall:v1 word 7.2.fail -->", "`\n```text\nx\n```\n", uint32(0), uint32(0))
	f.Add("a&usd=9%", "é\xff", uint32(1), uint32(1))
	f.Fuzz(func(t *testing.T, path, proof string, cents, tokens uint32) {
		path, proof = path[:min(len(path), 2000)], proof[:min(len(proof), 100)]
		said := Entry{Kind: FailedProof, Wave: 7, Attempt: 2, Paths: []string{path}, Proofs: []string{proof}, Notes: "Why?"}
		said.Spend = contract.Spend{USD: new(float64(cents) / 100), Tokens: new(int64(tokens))}
		parsed, ok := Parse(forge.Comment{Issue: 7, Body: said.Body()})
		if !ok || parsed.Kind != said.Kind || parsed.Notes != said.Notes || len(voice.ParseMarks(said.Body())) != 1 {
			t.Fatalf("parsed %+v in:\n%s", parsed, said.Body())
		}
		if !slices.Equal(parsed.Paths, said.Paths) || !slices.Equal(parsed.Proofs, said.Proofs) ||
			*parsed.Spend.USD != *said.Spend.USD || *parsed.Spend.Tokens != *said.Spend.Tokens {
			t.Errorf("said %+v, parsed %+v", said, parsed)
		}
	})
}

// What a proving run's status is read as can be said again, and is then read the same.
func FuzzStatus(f *testing.F) {
	f.Add("wave 7, attempt 2: claim number=3&run=5")
	f.Add("wave 7, attempt 2: back worker=claim-box")
	f.Add("wave -1, attempt 99999999999999999999: finish run=-1")
	f.Fuzz(func(t *testing.T, description string) {
		parsed, ok := parseStatus(forge.Status{Context: Context, Description: description})
		status, fits := parsed.Status()
		if !ok || !fits {
			return
		}
		again, ok := parseStatus(status)
		if !ok || again.Kind != parsed.Kind || again.Wave != parsed.Wave || again.Attempt != parsed.Attempt || again.Run != parsed.Run ||
			parsed.Run.ID < 0 || strings.Contains(status.Description, "\n") {
			t.Errorf("%q is parsed as %+v, and %q as %+v", description, parsed, status.Description, again)
		}
	})
}

func TestAQuestionSaysWhenSomeOfItsPathsDoNotFit(t *testing.T) {
	long := strings.Repeat("a", 1500)
	body := Entry{Kind: Ask, Wave: 7, Attempt: 1, Paths: []string{long, long + "b", "c"}}.Body()
	parsed, _ := Parse(forge.Comment{Issue: 7, Body: body})
	if !slices.Equal(parsed.Paths, []string{long, "c"}) || !strings.Contains(body, "Only 2 of the 3 paths") {
		t.Errorf("%d paths arrive in: %.200s", len(parsed.Paths), body)
	}
}
