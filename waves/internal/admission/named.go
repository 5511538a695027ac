package admission

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"landfall/internal/lazy"
	"landfall/internal/markdown"
)

var (
	// pathLike matches a link, a word that could be a path, or a quote that opens before one with spaces.
	pathLike = lazy.Compile(`https?://[^\s()<>"']+|[\pL\pN_@+~./\\\[\]-]+|["` + "`]")
	// jvmFrame matches "com.acme.Relay.pump(Relay.java:42)", whose package tells the file from others of its name.
	jvmFrame = lazy.Compile(`((?:[a-z_]\w*\.)+)[A-Z][\w$]*\.[\w$<>-]+\((\w+\.\w+):\d+\)`)
	// foreign matches the path of a library's or a language's own file in a stack trace.
	foreign = lazy.Compile(`/(?:node_modules|site-packages|dist-packages|pkg/mod|gems|vendor|\.cargo|rustc|` +
		`usr/(?:local/)?(?:lib|include|go)|[Ll]ib/python[\d.]+)/`)
)

// namedFiles lists the files and folders that a text names, in its order. A name that fits several is left out.
func (d *drafter) namedFiles(text string) []string {
	byName := pathsByName(d.Tree.Files(""))
	var found []string
	seen := map[string]bool{"": true}
	for _, word := range d.pathWords(text) {
		for _, spelling := range spellings(word) {
			file := resolve(spelling, byName[path.Base(spelling)])
			if !seen[file] && d.readsAsItself(file) {
				found = append(found, file)
			}
			seen[file] = true
			if file != "" {
				break
			}
		}
		if len(found) == mostSuggested {
			break
		}
	}
	return found
}

// readsAsItself leaves out a name that a scope would take for something else.
func (d *drafter) readsAsItself(file string) bool {
	facts := d.Facts
	facts.Need.Scope = []string{markdown.Code(file)}
	patterns, problems := Scope(facts)
	return len(problems) == 0 && slices.Equal(patterns, []string{file})
}

// pathsByName holds the files, and their folders with a slash at the end, by their last names.
func pathsByName(files []string) map[string][]string {
	byName, folders := map[string][]string{}, map[string]bool{".": true}
	for _, file := range files {
		byName[path.Base(file)] = append(byName[path.Base(file)], file)
		for folder := path.Dir(file); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
			byName[path.Base(folder)] = append(byName[path.Base(folder)], folder+"/")
		}
	}
	return byName
}

// pathWords lists what could be paths. Of links it takes those into this repository, and a browser's to a script.
func (d *drafter) pathWords(text string) []string {
	const longestQuoted = 300
	text = jvmFrame().ReplaceAllStringFunc(text, func(frame string) string {
		m := jvmFrame().FindStringSubmatch(frame)
		return " " + strings.ReplaceAll(m[1], ".", "/") + m[2] + " "
	})
	var words []string
	for _, at := range pathLike().FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		switch {
		case word == `"` || word == "`":
			quoted, _, closed := strings.Cut(text[at[1]:min(len(text), at[1]+longestQuoted)], word)
			if closed && strings.Contains(quoted, " ") {
				words = append(words, quoted)
			}
		case !strings.Contains(word, "://"):
			words = append(words, word)
		case strings.Contains(strings.ToLower(word), "/"+d.Repo.Key()+"/"), strings.Contains(word, "://localhost"):
			_, address, _ := strings.Cut(word, "://")
			_, address, _ = strings.Cut(address, "/")
			words = append(words, "/"+address[:strings.IndexAny(address+"#", "#?:")])
		}
	}
	return words
}

// spellings lists the ways to read a word: as it is, with Markdown's escapes, emphasis or brackets, and amid a script that has no spaces.
func spellings(word string) []string {
	all := []string{
		word, strings.ReplaceAll(word, `\_`, "_"), strings.Trim(word, "_~.[]"),
		strings.TrimFunc(word, func(r rune) bool { return r > unicode.MaxASCII }),
	}
	for i := range all {
		all[i] = strings.TrimPrefix(strings.TrimRight(strings.ReplaceAll(all[i], `\`, "/"), ".-"), "./")
	}
	return slices.Compact(all)
}

// resolve picks, of the paths with a word's last name, the one that the word stands for.
func resolve(word string, paths []string) string {
	if slices.Contains(paths, word) && word != strings.ToLower(word) {
		return word
	}
	if !strings.ContainsAny(word, "./") { // a plain word is prose, unless it is spelled like Makefile
		return ""
	}
	// Of a path from elsewhere, only the end is ours. That of a file at the root proves little.
	elsewhere := strings.ContainsAny(word[:1], "/~") || strings.HasPrefix(word, "../")
	word = "/" + strings.Trim(word, "/")
	var within string
	var endings []string
	for _, p := range paths {
		bare := "/" + strings.TrimSuffix(p, "/")
		switch isFolder := strings.HasSuffix(p, "/"); {
		case bare == word:
			return p
		case strings.HasSuffix(bare, word):
			endings = append(endings, p)
		case isFolder, !strings.HasSuffix(word, bare), !elsewhere && !strings.Contains(p, "/"):
		case len(p) > len(within) && !foreign().MatchString(strings.TrimSuffix(word, p)):
			within = p
		}
	}
	if within == "" && len(endings) == 1 {
		return endings[0]
	}
	return within
}
