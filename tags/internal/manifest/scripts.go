package manifest

import (
	"bytes"
	"regexp"

	"landfall/internal/lazy"
)

// literal is a version in quotes.
const literal = `["'](v?\d[\w.+-]*)["']`

var (
	hashComment  = lazy.Compile(`(?m)(^|[ \t])#.*`)
	slashComment = lazy.Compile(`(?ms)(^|[ \t])(//[^\n]*|/\*.*?\*/)`)

	mixVersion = lazy.Compile(`\bversion:\s*(?:` + literal + `|(@\w+))`)
	setupCall  = lazy.Compile(`(?s)\bsetup\s*\(.*?\bversion\s*=\s*(?:` + literal + `|(\w+)\s*[,)])`)
	// setupConstant serves a script that builds its arguments first.
	setupConstant = lazy.Compile(`(?im)^(?:_*version_*\s*=|\s*["']version["']\s*:|\s+version\s*=)\s*` + literal)
	gradleTop     = lazy.Compile(`(?m)^(?:project\.)?version\s*[=(]?\s*(?:` + literal + `|(\w+)\s*$)`)
	gradleNested  = lazy.Compile(`(?ms)^(?:all|sub)projects\s*\{(?:[^\n]*\n[ \t\r\n])*?\s*version\s*=?\s*` + literal)
	gradleAndroid = lazy.Compile(`(?m)^\s*versionName\s*[=(]?\s*` + literal)
	cmakeProject  = lazy.Compile(`(?m)^\s*(?i:project)\s*\((?:"[^"]*"|[^)"])*?\sVERSION\s+"?(?:(\d[\d.]*)|\$\{(\w+)\}["\s)])`)
	ownGem        = lazy.Compile(`(?m)^PATH\r?\n  remote: \.\r?\n  specs:\r?\n    \S+ \(([^()]+)\)`)
)

// uncommented has spaces in place of the comments.
func uncommented(data []byte, comment *regexp.Regexp) []byte {
	return comment.ReplaceAllFunc(data, func(text []byte) []byte { return bytes.Repeat([]byte(" "), len(text)) })
}

// search takes a pattern's first group. If its second names a variable instead, that one's definition is searched.
func search(code []byte, pattern *regexp.Regexp, definition func(name string) string) []Place {
	switch m := pattern.FindSubmatchIndex(code); {
	case m == nil:
		return nil
	case m[2] >= 0:
		return []Place{{Start: m[2], End: m[3]}}
	default:
		return search(code, regexp.MustCompile(definition(regexp.QuoteMeta(string(code[m[4]:m[5]])))), nil)
	}
}

func inMix(data []byte, _ Own) []Place {
	return search(uncommented(data, hashComment()), mixVersion(), func(name string) string { return name + `\s+` + literal })
}

func inSetup(data []byte, _ Own) []Place {
	code := uncommented(data, hashComment())
	definition := func(name string) string { return `(?m)^` + name + `\s*(?::\s*str\s*)?=\s*` + literal }
	if places := search(code, setupCall(), definition); places != nil {
		return places
	}
	return search(code, setupConstant(), nil)
}

// inGradle passes over the versions of plugins and tools, which stand in blocks of their own.
func inGradle(data []byte, _ Own) []Place {
	code := uncommented(data, slashComment())
	for _, pattern := range []*regexp.Regexp{gradleTop(), gradleNested(), gradleAndroid()} {
		if places := search(code, pattern, func(name string) string { return `\b` + name + `\s*=\s*` + literal }); places != nil {
			return places
		}
	}
	return nil
}

func inCMake(data []byte, _ Own) []Place {
	definition := func(name string) string { return `(?i:set)\s*\(\s*` + name + `\s+"?(\d[\d.]*)` }
	places := search(uncommented(data, hashComment()), cmakeProject(), definition)
	for i := range places {
		places[i].Part = Numbers
	}
	return places
}

func inGemfileLock(data []byte, _ Own) []Place { return search(data, ownGem(), nil) }
