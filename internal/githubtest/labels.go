package githubtest

import (
	"net/http"
	"slices"
	"strings"
)

type label struct {
	Name        string `json:"name"`
	Color       string `json:"color"`
	Description string `json:"description"`
}

// labelAt ignores letter case, as GitHub does with labels (assumed).
func (i *issue) labelAt(name string) int {
	return slices.IndexFunc(i.labels, func(have string) bool { return strings.EqualFold(have, name) })
}

func (r *Repo) labelAt(name string) int {
	return slices.IndexFunc(r.labels, func(have label) bool { return strings.EqualFold(have.Name, name) })
}

func (s *Server) labelRoutes() {
	s.route("GET ~/labels", "", func(c *call) reply { return ok(page(c, c.repo.labels)) })
	// The colour has no #, and the description at most 100 characters (issues/create-label).
	s.route("POST ~/labels", "issues=write", func(c *call) reply {
		switch in := decode[label](c); {
		case c.repo.labelAt(in.Name) >= 0:
			return invalid("already_exists", "") // docs: Troubleshooting the REST API
		case len(in.Color) != 6:
			return invalid("invalid", "")
		case unfit(in.Description, 100) != "":
			return invalid("custom", unfit(in.Description, 100))
		default:
			c.repo.labels = append(c.repo.labels, in)
			return created(in)
		}
	})
	// An unknown label is created (assumed).
	s.route("POST ~/issues/{number}/labels", "issues=write", withIssue(func(c *call, i *issue) reply {
		for _, name := range decode[struct{ Labels []string }](c).Labels {
			if c.repo.labelAt(name) < 0 {
				c.repo.labels = append(c.repo.labels, label{Name: name, Color: "ededed"})
			}
			if name = c.repo.labels[c.repo.labelAt(name)].Name; i.labelAt(name) < 0 {
				i.labels = append(i.labels, name)
				i.record(event{kind: "labeled", actor: c.who, label: name})
				i.changed(c.who, "labeled")
			}
		}
		return ok(i.json()["labels"])
	}))
	s.route("DELETE ~/issues/{number}/labels/{name}", "issues=write", withIssue(func(c *call, i *issue) reply {
		at := i.labelAt(c.PathValue("name"))
		if at < 0 { // issues/remove-label
			return refuse(http.StatusNotFound, "Label does not exist")
		}
		i.record(event{kind: "unlabeled", actor: c.who, label: i.labels[at]})
		i.labels = slices.Delete(i.labels, at, at+1)
		i.changed(c.who, "unlabeled")
		return ok(i.json()["labels"])
	}))
}
