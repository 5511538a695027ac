package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestItemsAsPeopleNumberThem(t *testing.T) {
	for objective, want := range map[string]string{
		"Do this:\r\n1. Stream\r\n   answers\r\n2) Time out\r\n   1. nested\r\n\r\nThanks.": "1 Stream answers|2 Time out 1. nested",
		"1. a\n1. b\n1. c": "1 a|2 b|3 c",
		"2. a\n\n4. b":     "2 a|4 b",
		"- [ ] a\n- [x] b": "1 a|2 b",
		"- 1. a\n- 2. b":   "1 a|2 b",
		"Please (1) stream, and (2) time out (5).": "1 stream|2 time out (5).",
		"(1) stream; (2) call f(3) twice (3) log":  "1 stream|2 call f(3) twice|3 log",
		"First 1) this then 2) that":               "1 this|2 that",
		"Fix grep (1) usage in v1.2":               "1 Fix grep (1) usage in v1.2",
		"Fix it:\n```\n1. output\n```\n- a\n* b\n": "1 a|2 b",
	} {
		var got []string
		for _, item := range itemsOf(objective) {
			got = append(got, fmt.Sprint(item.Number, " ", item.Text))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q gives %q, want %q", objective, got, want)
		}
	}
}

func TestTrailersTieCommitsToItems(t *testing.T) {
	items := itemsOf("1. a\n2. b\n3. c")
	for trailer, want := range map[string][]int{
		"Wave-Item: 2": {2}, "wave-item:3\r\nWave-Item: #1\r\n": {1, 3}, "Wave-Items: 1, 2 and 3": {1, 2, 3}, "Wave-Item: 2-9": {2, 3},
		"Wave-Item: 1 (not 2)": {1}, "Wave-Item: 12": {}, "See Wave-Item: 2": {},
	} {
		if got := carried("Subject\n\n"+trailer, items); !slices.Equal(got, want) {
			t.Errorf("%q carries %v, want %v", trailer, got, want)
		}
	}
}
