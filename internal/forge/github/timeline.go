package github

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/lazy"
)

type timelineEntry struct {
	sdk.Timeline
	Updated time.Time `json:"updated_at"`
}

func (r *repo) TimelineOf(ctx context.Context, issue forge.Issue) ([]forge.TimelineEvent, error) {
	return r.Timeline(ctx, issue.Number)
}

func (r *repo) Timeline(ctx context.Context, number int) ([]forge.TimelineEvent, error) {
	entries, err := list[*timelineEntry](ctx, r.session, r.path("/issues/%d/timeline", number), nil)
	var events []forge.TimelineEvent
	for _, entry := range entries {
		events = addEvent(events, r.timelineEvent(entry, number))
	}
	return events, forge.Wrap(err, "read the timeline of %s#%d", r.Name(), number)
}

func (r *repo) timelineEvent(entry *timelineEntry, number int) forge.TimelineEvent {
	event := forge.TimelineEvent{ID: entry.GetID(), Actor: user(entry.Actor), At: entry.GetCreatedAt().Time}
	switch entry.GetEvent() {
	case "commented":
		event.Kind = forge.Commented
		event.Actor = via{entry.PerformedViaGithubApp}.author(cmp.Or(entry.User, entry.Actor))
		event.Body = entry.GetBody()
		event.Updated = entry.Updated
	case "closed":
		event.Kind, event.SHA = forge.Closed, entry.ownCommit()
	case "reopened":
		event.Kind = forge.Reopened
	case "referenced":
		event.SHA = entry.ownCommit()
		if event.SHA != "" {
			event.Kind = forge.CommitMentioned
		}
	case "labeled":
		event.Kind, event.Label = forge.Labeled, entry.GetLabel().GetName()
	case "unlabeled":
		event.Kind, event.Label = forge.Unlabeled, entry.GetLabel().GetName()
	case "connected": // a person linked a pull request, which the event does not name
		event.Kind = forge.PullWillClose
	case "cross-referenced":
		if from := entry.GetSource().GetIssue(); from != nil && from.IsPullRequest() {
			ours := isRepo(from.GetRepositoryURL(), r.Name())
			if r.closes(from.GetBody(), number, ours) {
				event.Kind = forge.PullWillClose
				if ours {
					event.Pull = from.GetNumber()
				}
			}
		}
	}
	return event
}

// ownCommit leaves out a commit of another repository, such as a stranger's fork.
func (e *timelineEntry) ownCommit() string {
	here, _, _ := strings.Cut(e.GetURL(), "/issues/events/")
	if e.GetCommitURL() != "" && !strings.HasPrefix(e.GetCommitURL(), here+"/commits/") {
		return ""
	}
	return e.GetCommitID()
}

// closingKeyword is GitHub's own grammar, since the event does not say whether the reference closes.
var closingKeyword = lazy.Compile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+` +
	`(?:([\w.-]+/[\w.-]+)?#|https?://\S+/([\w.-]+/[\w.-]+)/issues/)(\d+)\b`)

func (r *repo) closes(text string, number int, sameRepo bool) bool {
	return slices.ContainsFunc(closingKeyword().FindAllStringSubmatch(text, -1), func(m []string) bool {
		named := m[1] + m[2]
		return m[3] == strconv.Itoa(number) && (named == "" && sameRepo || strings.EqualFold(named, r.Name().String()))
	})
}

// sameMerge is the longest that GitHub is given between the events of one merge.
const sameMerge = 2 * time.Second

// addEvent keeps the order that rules count on: a commit is mentioned once, and before the close it causes.
// GitHub's close stands in for the mention of its commit, and a merge's mention may follow its close.
func addEvent(events []forge.TimelineEvent, event forge.TimelineEvent) []forge.TimelineEvent {
	mentioned := event.SHA != "" && slices.ContainsFunc(events, func(e forge.TimelineEvent) bool { return e.SHA == event.SHA })
	switch {
	case event.Kind == "", event.Kind == forge.CommitMentioned && mentioned:
		return events
	case event.Kind == forge.Closed && event.SHA != "" && !mentioned:
		mention := event
		mention.Kind = forge.CommitMentioned
		return append(events, mention, event)
	case event.Kind == forge.CommitMentioned && len(events) > 0:
		last := events[len(events)-1]
		if last.Kind == forge.Closed && last.SHA == "" && last.Actor == event.Actor && event.At.Sub(last.At) <= sameMerge &&
			slices.ContainsFunc(events, func(e forge.TimelineEvent) bool { return e.Kind == forge.PullWillClose }) {
			event.At = last.At
			return slices.Insert(events, len(events)-1, event)
		}
	}
	return append(events, event)
}
