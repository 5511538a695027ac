package githubtest

import "cmp"

// SetWorkflowState gives a workflow a state of the schema "workflow", such as "disabled_inactivity".
func (r *Repo) SetWorkflowState(file, state string) {
	r.Server.locked(func() { r.workflowStates[file] = state })
}

// workflowStateRoutes knows a workflow once it is on the default branch (assumed).
func (s *Server) workflowStateRoutes() {
	s.route("GET ~/actions/workflows/{file}", "", func(c *call) reply {
		file := c.PathValue("file")
		path := ".github/workflows/" + file
		if _, known := c.repo.git("", "cat-file", "-e", defaultBranch+":"+path); !known {
			return notFound()
		}
		return ok(object{"path": path, "state": cmp.Or(c.repo.workflowStates[file], "active")})
	})
}
