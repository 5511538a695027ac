package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

type comment struct {
	id               int64
	issue            *issue
	author           *account
	body             string
	created, updated time.Time
	reactions        []reaction
}

type reaction struct {
	user    *account
	content string
	created time.Time
}

func (r reaction) json() object {
	return object{"user": r.user.json(), "content": r.content, "created_at": r.created}
}

func (c *comment) json() object {
	return object{
		"id": c.id, "body": c.body, "user": c.author.json(), "performed_via_github_app": c.author.via(),
		"created_at": c.created, "updated_at": c.updated,
		"issue_url": c.issue.repo.api("/issues/%d", c.issue.number), "html_url": fmt.Sprintf("%s#issuecomment-%d", c.issue.page(), c.id),
	}
}

func (c *comment) changed(who *account, action string) {
	c.updated, c.issue.updated = now(), now()
	if action == "created" {
		c.created = c.updated
	}
	c.issue.repo.deliver("issue_comment", who, object{"action": action, "issue": c.issue.json(), "comment": c.json()})
}

// listComments lists by rising id (issues/list-comments-for-repo); with no issue, the repository's.
func listComments(c *call, of *issue) reply {
	listed := slices.DeleteFunc(slices.Clone(c.repo.comments), func(m *comment) bool {
		return of != nil && m.issue != of || !m.updated.After(c.since())
	})
	return ok(each(page(c, listed), (*comment).json))
}

func withComment(handle func(*call, *comment) reply) func(*call) reply {
	return func(c *call) reply {
		if i := slices.IndexFunc(c.repo.comments, func(m *comment) bool { return m.id == c.number("id") }); i >= 0 {
			return handle(c, c.repo.comments[i])
		}
		return notFound()
	}
}

// withBody refuses a blank comment, and one of more than 65,536 characters (assumed).
func withBody(c *call, handle func(body string) reply) reply {
	switch body := decode[struct{ Body string }](c).Body; {
	case strings.TrimSpace(body) == "":
		return invalid("unprocessable", "Body cannot be blank")
	case utf8.RuneCountInString(body) > 65536:
		return invalid("unprocessable", "Body is too long (maximum is 65536 characters)")
	default:
		return handle(body)
	}
}

func (s *Server) commentRoutes() {
	s.route("GET ~/issues/comments", "", func(c *call) reply { return listComments(c, nil) })
	s.route("POST ~/issues/{number}/comments", "issues=write", withIssue(func(c *call, i *issue) reply {
		if i.shutsOut(c.who) {
			return refuse(http.StatusForbidden, "Unable to create comment because issue is locked.")
		}
		return withBody(c, func(body string) reply {
			m := &comment{id: s.id(), issue: i, author: c.who, body: body}
			c.repo.comments = append(c.repo.comments, m)
			i.record(event{kind: "commented", actor: c.who, comment: m})
			m.changed(c.who, "created")
			return created(m.json())
		})
	}))
	s.route("GET ~/issues/comments/{id}", "", withComment(func(_ *call, m *comment) reply { return ok(m.json()) }))
	s.route("PATCH ~/issues/comments/{id}", "issues=write", withComment(func(c *call, m *comment) reply {
		return withBody(c, func(body string) reply {
			m.body = body
			m.changed(c.who, "edited")
			return ok(m.json())
		})
	}))
	s.route("DELETE ~/issues/comments/{id}", "issues=write", withComment(func(c *call, m *comment) reply {
		c.repo.comments = slices.DeleteFunc(c.repo.comments, func(other *comment) bool { return other == m })
		m.issue.timeline = slices.DeleteFunc(m.issue.timeline, func(e event) bool { return e.comment == m })
		m.changed(c.who, "deleted")
		return noContent()
	}))
	s.route("GET ~/issues/comments/{id}/reactions", "", withComment(func(c *call, m *comment) reply {
		return ok(each(page(c, m.reactions), reaction.json))
	}))
	// A repeat is answered 200, and adds nothing (reactions/create-for-issue-comment).
	s.route("POST ~/issues/comments/{id}/reactions", "issues=write", withComment(func(c *call, m *comment) reply {
		given := reaction{c.who, decode[struct{ Content string }](c).Content, now()}
		switch {
		case m.issue.shutsOut(c.who): // the words are assumed
			return refuse(http.StatusForbidden, "Issue is locked.")
		case !slices.Contains(strings.Fields("+1 -1 laugh confused heart hooray rocket eyes"), given.content):
			return invalid("invalid", "")
		case slices.ContainsFunc(m.reactions, func(r reaction) bool { return r.user.login == c.who.login && r.content == given.content }):
			return ok(given.json())
		}
		m.reactions = append(m.reactions, given)
		return created(given.json())
	}))
}
