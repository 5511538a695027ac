package githubtest

import (
	"io"
	"maps"
	"net/http"
	"net/http/cgi" //nolint:gosec // git http-backend is a CGI program
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/giteatest"
)

// git runs in the bare repository, and returns its output as it is.
func (r *Repo) git(stdin string, args ...string) (string, bool) {
	cmd := exec.CommandContext(r.Server.t.Context(), "git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.bare, append(os.Environ(), giteatest.GitEnv()...), strings.NewReader(stdin)
	out, err := cmd.Output()
	return string(out), err == nil
}

// line is the first line of git's output, or "" if git failed.
func (r *Repo) line(args ...string) string {
	out, succeeded := r.git("", args...)
	if first, _, _ := strings.Cut(out, "\n"); succeeded {
		return first
	}
	return ""
}

// resolve returns the object of a type that a revision leads to, or "".
func (r *Repo) resolve(rev, kind string) string {
	return r.line("rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{"+kind+"}")
}

func (r *Repo) refs() map[string]string {
	refs := map[string]string{}
	out, _ := r.git("", "for-each-ref", "--format=%(refname) %(objectname)")
	for line := range strings.Lines(out) {
		name, sha, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[name] = sha
	}
	return refs
}

// pushedRef finds the first command of a push.
var pushedRef = regexp.MustCompile(`[0-9a-f]{40} [0-9a-f]{40} (refs/[^\x00\s]+)`)

// serveGit takes a token only as the password of basic authentication (docs: Authenticating as a GitHub App installation).
func (s *Server) serveGit(w http.ResponseWriter, req *http.Request, body []byte) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), ".git/")
	_, token, basic := req.BasicAuth()
	r, who := s.repos[strings.ToLower(name)], s.identify(token)
	pushing := rest == "git-receive-pack" || req.URL.Query().Get("service") == "git-receive-pack"
	switch {
	case who == nil, !basic && (pushing || req.Header.Get("Authorization") != ""):
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	case r == nil:
		http.Error(w, "Repository not found.", http.StatusNotFound)
		return
	case rest == "git-receive-pack" && len(s.faults.failedPushes) > 0:
		s.failPush(w, body)
		return
	case pushing && r.archived:
		http.Error(w, "This repository was archived so it is read-only.", http.StatusForbidden) // assumed
		return
	case pushing && !who.may("contents=write"):
		http.Error(w, "Permission to "+name+".git denied to "+who.login+".", http.StatusForbidden) // assumed
		return
	}
	// Filters and any object can be fetched, and refs/pull alone is read-only (assumed).
	settings := []string{
		"http.receivepack=true", "uploadpack.allowFilter=true", "uploadpack.allowAnySHA1InWant=true",
		"receive.autogc=false", "receive.hideRefs=refs/pull/",
	}
	if m := pushedRef.FindSubmatch(body); pushing && m != nil && r.forbids(who, string(m[1])) {
		settings = append(settings, "receive.hideRefs="+string(m[1]))
	}
	var args []string
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	backend := &cgi.Handler{
		Path: giteatest.Must(exec.LookPath("git"))(s.t), Args: append(args, "http-backend"), Dir: s.dir, Stderr: io.Discard,
		Env: append(giteatest.GitEnv(), "GIT_PROJECT_ROOT="+s.dir, "GIT_HTTP_EXPORT_ALL=1"),
	}
	req.URL.Path = "/" + filepath.Base(r.bare) + "/" + rest
	if rest == "git-receive-pack" {
		defer r.moved(who, r.refs())
	}
	backend.ServeHTTP(w, req)
}

// moved does what follows a push, however it was made.
func (r *Repo) moved(who *account, before map[string]string) {
	after := r.refs()
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, ref := range slices.Sorted(maps.Keys(all)) {
		old, current := before[ref], after[ref]
		branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
		if old == current || !isBranch && !strings.HasPrefix(ref, "refs/tags/") {
			continue
		}
		if isBranch && current != "" {
			r.followPulls(who, branch, current)
			r.readCommits(who, branch, old, current)
		}
		r.deliverPush(who, ref, old, current)
	}
}

// reference is in docs: Linking a pull request to an issue, which knows no negation.
var reference = regexp.MustCompile(`(?i)(\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +)?\B#(\d+)\b`)

// named calls visit for each issue that a text names.
func (r *Repo) named(text string, visit func(i *issue, closes bool)) {
	for _, m := range reference.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.ParseInt(m[2], 10, 64)
		if i := r.issue(number); i != nil {
			visit(i, m[1] != "" && i.pull == nil)
		}
	}
}

// readCommits closes issues only from the default branch (docs: Linking a pull request to an issue).
// That close names the commit; any other naming is a "referenced" event (docs: Issue event types).
func (r *Repo) readCommits(who *account, branch, old, current string) {
	args := []string{"--reverse", "--grep=#[0-9]", current}
	if old != "" {
		args = append(args, "^"+old)
	}
	for _, c := range r.log(args...) {
		r.named(c.message, func(i *issue, closes bool) {
			switch {
			case closes && branch == defaultBranch && i.open:
				i.setOpen(who, false, c.sha)
			case !slices.ContainsFunc(i.timeline, func(e event) bool { return e.commit == c.sha }):
				i.record(event{kind: "referenced", actor: who, commit: c.sha})
			}
		})
	}
}
