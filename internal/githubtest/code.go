package githubtest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

func (r *Repo) refJSON(name, sha string) object {
	return object{"ref": name, "object": object{"sha": sha, "type": r.line("cat-file", "-t", sha)}}
}

func (s *Server) codeRoutes() {
	s.route("GET ~/git/matching-refs/{$}", "", withCode(func(c *call) reply {
		refs := c.repo.refs()
		if len(refs) == 0 {
			return notFound()
		}
		return ok(each(slices.Sorted(maps.Keys(refs)), func(name string) object { return c.repo.refJSON(name, refs[name]) }))
	}))
	s.route("GET ~/git/trees/{rev}", "", withCode(s.getTree))
	s.route("GET ~/git/blobs/{sha}", "", func(c *call) reply {
		if data, found := c.repo.git("", "cat-file", "blob", c.PathValue("sha")); found && strings.Contains(c.Header.Get("Accept"), "raw") {
			return ok([]byte(data))
		}
		return notFound()
	})
	s.route("GET ~/contents/{path...}", "", getContent)
}

// getTree recurses for any value of recursive, and then cuts a long list (git/get-tree).
func (s *Server) getTree(c *call) reply {
	tree, deep := c.repo.resolve(c.PathValue("rev"), "tree"), c.URL.Query().Has("recursive")
	args := []string{"ls-tree", "-z", tree}
	if deep {
		args = append(args, "-r", "-t")
	}
	out, _ := c.repo.git("", args...)
	if out == "" { // the empty tree too (reported)
		return notFound()
	}
	entries := each(strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), func(line string) object {
		head, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(head)
		return object{"path": path, "mode": f[0], "type": f[1], "sha": f[2]}
	})
	truncated := deep && len(entries) > s.limits.TreeEntries
	if truncated {
		entries = entries[:s.limits.TreeEntries]
	}
	return ok(object{"sha": tree, "tree": entries, "truncated": truncated})
}

// getContent serves the "object" media type, in which a file over 1 MB has no content (repos/get-content).
func getContent(c *call) reply {
	sha := c.repo.line("rev-parse", "--verify", "--quiet", "--end-of-options", c.query("ref")+":"+c.PathValue("path"))
	if sha == "" {
		return notFound()
	}
	data, isFile := c.repo.git("", "cat-file", "blob", sha)
	switch {
	case !strings.Contains(c.Header.Get("Accept"), "vnd.github.object"):
		return refuse(http.StatusNotImplemented, "the stand-in serves only the object media type")
	case !isFile:
		return ok(object{"type": "dir", "sha": sha, "entries": []object{}})
	case len(data) > 1<<20:
		return ok(object{"type": "file", "sha": sha, "encoding": "none", "content": ""})
	}
	return ok(object{"type": "file", "sha": sha, "encoding": "base64", "content": base64.StdEncoding.EncodeToString([]byte(data)) + "\n"})
}

func (s *Server) tagRoutes() {
	s.route("GET ~/git/ref/{name...}", "", withCode(func(c *call) reply {
		name := "refs/" + c.PathValue("name")
		if sha := c.repo.refs()[name]; sha != "" {
			return ok(c.repo.refJSON(name, sha))
		}
		return notFound()
	}))
	s.route("GET ~/git/tags/{sha}", "", func(c *call) reply {
		text, found := c.repo.git("", "cat-file", "tag", c.PathValue("sha"))
		if !found {
			return notFound()
		}
		head, message, _ := strings.Cut(text, "\n\n")
		f := strings.Fields(head)
		return ok(object{"sha": c.PathValue("sha"), "message": message, "object": object{"sha": f[1], "type": f[3]}})
	})
	// A tag object makes no ref (git/create-tag).
	s.route("POST ~/git/tags", "contents=write", func(c *call) reply {
		in := decode[struct{ Tag, Message, Object, Type string }](c)
		sha, made := c.repo.git(fmt.Sprintf("object %s\ntype %s\ntag %s\ntagger %s <bot@example.com> %d +0000\n\n%s",
			in.Object, in.Type, in.Tag, c.who.login, now().Unix(), in.Message), "mktag")
		if !made {
			return refuse(http.StatusUnprocessableEntity, "Could not verify object")
		}
		return created(object{"sha": strings.TrimSpace(sha)})
	})
	s.route("POST ~/git/refs", "contents=write", func(c *call) reply {
		in, before := decode[struct{ Ref, SHA string }](c), c.repo.refs()
		switch { // 422 is in git/create-ref; the words are assumed
		case before[in.Ref] != "":
			return refuse(http.StatusUnprocessableEntity, "Reference already exists")
		case c.repo.forbids(c.who, in.Ref):
			return refuse(http.StatusUnprocessableEntity, "Repository rule violations found")
		}
		if _, made := c.repo.git("", "update-ref", in.Ref, in.SHA); !made {
			return refuse(http.StatusUnprocessableEntity, "Invalid request.")
		}
		c.repo.moved(c.who, before)
		return created(c.repo.refJSON(in.Ref, in.SHA))
	})
	s.route("GET ~/releases", "", func(c *call) reply {
		return ok(each(page(c, c.repo.releases), func(tag string) object { return object{"tag_name": tag} }))
	})
}
