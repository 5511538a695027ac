package defuse_test

import (
	"regexp"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/waves/internal/defuse"
	"landfall/waves/internal/history"
)

// The bot's own readers of messages find nothing in a defused text, and nor do a forge's patterns.
func FuzzText(f *testing.F) {
	sha := strings.Repeat("0123abcd", 5)
	for _, seed := range []string{
		"Fixes #1, acme/app#2, GH-3, !4 and ＃5", "closes https://forge.example/acme/app/issues/6", "Thanks @ann,@bo @@cy",
		"Work\n\nWave: 7, #8\n", "Work\n\nWave: 7 (the cache)\r\n", "This reverts commit " + sha + ".", "Merge branch 'origin/wave/9'",
		"[skip ci] [ci skip] [no ci]\n\nskip-checks: true", "(cherry picked from commit " + sha + ")", "fix\u200bes #\u200b1",
		"Work\n\nreverts\nWave: 1\ncommit " + sha, "Reverts commit `" + sha + "`", "This reverts\u00a0commit " + sha, "This reverts " + sha,
		"Fixes issue 12", "Fixes &#35;1", "Fixes gh-1 x_GH-2", "Fixes https://forge.example/acme/app/ISSUES/6", "Merge branch 'wave/9'", "@a@b@@c",
	} {
		f.Add(seed)
	}
	parser := references.NewParser("https://forge.example", forge.RepoName{Owner: "acme", Name: "app"})
	forges := regexp.MustCompile(`(^|[\s(\[])@\w|[#!]\d|\[(?i:skip ci|ci skip|no ci|skip actions|actions skip)\]`)
	f.Fuzz(func(t *testing.T, text string) {
		safe := defuse.Text(text)
		refs := parser.Parse(safe)
		if len(refs.Closes)+len(refs.Reopens)+len(refs.Mentions) > 0 || forges.MatchString(safe) {
			t.Errorf("%q still acts: %+v", safe, refs)
		}
		merge := forge.Commit{Message: safe, Parents: []string{sha, sha}}
		if len(history.Trailers(safe)) > 0 || history.Merges(merge) > 0 || len(references.Reverted(safe)) > 0 {
			t.Errorf("%q belongs to a wave, or reverts a commit", safe)
		}
	})
}
