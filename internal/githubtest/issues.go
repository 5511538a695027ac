package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// issue is also a pull request's, since they share their numbers (docs: Issue event types).
type issue struct {
	repo                     *Repo
	number                   int
	title, body              string
	author                   *account
	open, locked             bool
	labels, assignees        []string
	created, updated, closed time.Time
	timeline                 []event
	pull                     *pull
	// movedTo is the address of a transferred issue.
	movedTo string
}

type event struct {
	id            int64
	kind          string
	actor         *account
	at            time.Time
	commit, label string
	comment       *comment
	source        *issue
}

func (r *Repo) issue(number int64) *issue {
	if number < 1 || number > int64(len(r.issues)) {
		return nil
	}
	return r.issues[number-1]
}

func (r *Repo) addIssue(who *account, title, body string) *issue {
	i := &issue{repo: r, number: len(r.issues) + 1, title: title, body: body, author: who, open: true, created: now(), updated: now()}
	r.issues = append(r.issues, i)
	return i
}

// Transfer moves an issue to another repository, after which its address redirects (issues/get).
func (r *Repo) Transfer(number int, to *Repo) {
	r.Server.locked(func() {
		i := r.issue(int64(number))
		i.movedTo = to.api("/issues/%d", to.addIssue(i.author, i.title, i.body).number)
	})
}

// Lock locks an issue's conversation.
func (r *Repo) Lock(number int) { r.Server.locked(func() { r.issue(int64(number)).locked = true }) }

// shutsOut lets only people who may push talk on a locked issue (docs: Locking conversations), and no app or job (reported).
func (i *issue) shutsOut(who *account) bool { return i.locked && (who.isApp() || who.role < writer) }

func (i *issue) page() string {
	return fmt.Sprintf("%s/%s/%s/%d", i.repo.Server.URL, i.repo.Name, map[bool]string{true: "issues", false: "pull"}[i.pull == nil], i.number)
}

func (i *issue) json() object {
	out := object{
		"number": i.number, "title": i.title, "body": orNull(i.body), "user": i.author.json(), "performed_via_github_app": i.author.via(),
		"state": map[bool]string{true: "open", false: "closed"}[i.open], "repository_url": i.repo.api(""), "html_url": i.page(),
		"labels":     each(i.labels, func(name string) object { return object{"name": name} }),
		"assignees":  each(i.assignees, func(login string) object { return object{"login": login} }),
		"created_at": i.created, "updated_at": i.updated, "closed_at": orNull(i.closed), "locked": i.locked, "comments": i.commentCount(),
	}
	if i.pull != nil {
		link := object{"url": i.repo.api("/pulls/%d", i.number), "merged_at": nil}
		if i.pull.mergeSHA != "" {
			link["merged_at"] = i.closed
		}
		out["pull_request"] = link
	}
	return out
}

func (i *issue) commentCount() int {
	return len(slices.DeleteFunc(slices.Clone(i.repo.comments), func(c *comment) bool { return c.issue != i }))
}

func (i *issue) record(e event) {
	e.id, e.at = i.repo.Server.id(), now()
	i.timeline = append(i.timeline, e)
}

// changed tells the webhooks.
func (i *issue) changed(who *account, action string) {
	if i.updated = now(); i.pull == nil {
		i.repo.deliver("issues", who, object{"action": action, "issue": i.json()})
	} else {
		i.repo.deliver("pull_request", who, object{"action": action, "number": i.number, "pull_request": i.pullJSON()})
	}
}

func (i *issue) setOpen(who *account, open bool, commit string) {
	if i.open == open {
		return
	}
	kind := "reopened"
	if i.open, i.closed = open, (time.Time{}); !open {
		kind, i.closed = "closed", now()
	}
	i.record(event{kind: kind, actor: who, commit: commit})
	i.changed(who, kind)
}

// eventJSON follows docs: Issue event types.
func (i *issue) eventJSON(e event) object {
	out := object{"id": e.id, "url": i.repo.api("/issues/events/%d", e.id), "created_at": e.at, "commit_id": orNull(e.commit), "commit_url": nil}
	switch {
	case e.comment != nil:
		out = e.comment.json()
	case e.source != nil:
		out = object{"created_at": e.at, "source": object{"type": "issue", "issue": e.source.json()}}
	case e.commit != "":
		out["commit_url"] = i.repo.api("/commits/%s", e.commit)
	case e.label != "":
		out["label"] = object{"name": e.label}
	}
	out["event"], out["actor"] = e.kind, e.actor.json()
	return out
}

func withIssue(handle func(*call, *issue) reply) func(*call) reply {
	return func(c *call) reply {
		switch i := c.repo.issue(c.number("number")); {
		case i == nil:
			return notFound()
		case i.movedTo != "":
			return c.redirect(i.movedTo)
		default:
			return handle(c, i)
		}
	}
}

// inState reads the parameter "state", whose default is open.
func (i *issue) inState(c *call) bool {
	return i.movedTo == "" && (c.query("state") == "all" || i.open == (c.query("state") != "closed"))
}

func (s *Server) issueRoutes() {
	// The list holds pull requests too, newest first (issues/list-for-repo).
	s.route("GET ~/issues", "", func(c *call) reply {
		listed := slices.DeleteFunc(slices.Clone(c.repo.issues), func(i *issue) bool {
			lacks := func(name string) bool { return name != "" && i.labelAt(name) < 0 }
			return !i.inState(c) || !i.updated.After(c.since()) || slices.ContainsFunc(strings.Split(c.query("labels"), ","), lacks)
		})
		slices.Reverse(listed)
		return ok(each(page(c, listed), (*issue).json))
	})
	s.route("POST ~/issues", "issues=write", func(c *call) reply {
		in := decode[struct{ Title, Body string }](c)
		if in.Title == "" {
			return invalid("missing_field", "")
		}
		i := c.repo.addIssue(c.who, in.Title, in.Body)
		i.changed(c.who, "opened")
		return created(i.json())
	})
	s.route("GET ~/issues/{number}", "", withIssue(func(_ *call, i *issue) reply { return ok(i.json()) }))
	s.route("PATCH ~/issues/{number}", "issues=write", withIssue(editIssue))
	s.route("GET ~/issues/{number}/{list}", "", withIssue(func(c *call, i *issue) reply {
		switch c.PathValue("list") {
		case "timeline":
			return ok(each(page(c, i.timeline), i.eventJSON))
		case "comments":
			return listComments(c, i)
		}
		return notFound()
	}))
}

// editIssue is for the author and for writers (issues/update).
func editIssue(c *call, i *issue) reply {
	in := decode[struct {
		Title, Body, State *string
		Assignees          *[]string
	}](c)
	if c.who.role < writer && c.who.login != i.author.login {
		return refuse(http.StatusForbidden, "Must have push access to repository")
	}
	if in.Title != nil {
		i.title = *in.Title
	}
	if in.Body != nil {
		i.body = *in.Body
	}
	if in.Assignees != nil {
		i.assignees = *in.Assignees
	}
	if in.State != nil {
		i.setOpen(c.who, *in.State == "open", "")
	} else {
		i.changed(c.who, "edited")
	}
	return ok(i.json())
}
