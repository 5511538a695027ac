package conformance

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

// local is a new, empty repository on a forge that the tests run, with the accounts of giteatest.
type local struct {
	name   forge.RepoName
	url    string
	remote string
	token  func(login string) string
	open   func(url, token string) forge.Client
	proxy  func() *giteatest.Proxy
	// narrow is a token of the bot's that may not write issues, and what an error should ask for.
	narrow  func() (token, grant string)
	archive func()
	people  people
	// requireCheck protects master, which then takes only a head that is up to date, approved and has this check.
	requireCheck func(name string)
	// shutOut lets nobody merge into master.
	shutOut func()
	// failJob has a job of the workflow ci.yml fail on a commit with a log.
	failJob func(sha, log string)
}

// people is what reviewers do on a forge.
type people interface {
	Review(user string, pull int, state forge.ReviewState, body string, comments ...giteatest.LineComment) int64
	Dismiss(pull int, review int64)
}

// onBoth runs a test against the real Gitea and against the GitHub stand-in.
func onBoth(t *testing.T, test func(*testing.T, local)) {
	t.Parallel()
	t.Run("Gitea", func(t *testing.T) {
		t.Parallel()
		r := giteatest.Shared(t).NewRepo(t)
		test(t, local{
			name: r.Name, url: r.Server.URL, remote: r.RemoteURL(giteatest.Bot), token: r.Server.Token, open: giteatest.NewClient,
			proxy: func() *giteatest.Proxy { return r.Server.NewProxy(t) },
			narrow: func() (string, string) {
				return r.Server.ScopedToken(t, giteatest.Bot, "write:repository", "read:issue", "read:user"), "write:issue"
			},
			archive: func() { r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"archived": true}, nil) },
			people:  r,
			requireCheck: func(name string) {
				r.RequireChecks("master", []string{name}, giteatest.JSON{"required_approvals": 1, "block_on_outdated_branch": true})
			},
			shutOut: func() {
				r.API(giteatest.Maintainer, http.MethodPatch, "/branch_protections/master", giteatest.JSON{"enable_merge_whitelist": true}, nil)
			},
			failJob: func(sha, log string) {
				runner := r.NewRunner()
				giteatest.Await(t, "the commit's job is taken", func() bool {
					job := runner.Take()
					if job != nil {
						job.Log(log)
						job.End("failure")
					}
					return job != nil && job.SHA == sha
				})
			},
		})
	})
	t.Run("GitHub", func(t *testing.T) {
		t.Parallel()
		r := githubtest.New(t).NewRepo()
		test(t, local{
			name: r.Name, url: r.Server.URL, remote: r.RemoteURL(githubtest.Token(giteatest.Bot)), token: githubtest.Token, open: githubtest.NewClient,
			proxy: r.Server.NewProxy, archive: r.Archive, people: r,
			requireCheck: func(name string) {
				r.RequireChecks("master", true, name)
				r.Restrict("refs/heads/master", "pull_request")
			},
			shutOut: func() { r.Restrict("refs/heads/master", "update") },
			failJob: func(sha, log string) { r.StartCheck(sha, "ci / test").End("failure", log) },
			narrow: func() (string, string) {
				return r.Server.NarrowToken(giteatest.Bot, "contents=write", "statuses=write", "pull_requests=write", "actions=write"), "issues=write"
			},
		})
	})
}

func (l local) clone(t *testing.T) *giteatest.Clone {
	c := giteatest.NewClone(t)
	c.Git("remote", "add", "origin", l.remote)
	return c
}

func (l local) as(login string) forge.Repo { return l.open(l.url, l.token(login)).Repo(l.name) }

func (l local) subject(t *testing.T) *subject {
	client := l.open(l.url, l.token(giteatest.Bot))
	return &subject{T: t, Clone: l.clone(t), ctx: t.Context(), client: client, repo: client.Repo(l.name), unique: "own"}
}

func (s *subject) start(files ...string) string {
	sha := s.Commit("Start", append(files, "README.md", "app\n")...)
	s.Git("push", "--quiet", "origin", "master")
	return sha
}

func TestConformance(t *testing.T) {
	onBoth(t, func(t *testing.T, l local) {
		s := l.subject(t)
		s.equal("empty before the first push", must(s.repo.Info(s.ctx))(s).Empty, true)
		s.equal("refs before the first push", len(must(s.repo.Refs(s.ctx))(s)), 0)
		_, err := s.repo.Commits(s.ctx, forge.CommitQuery{Head: "master"})
		s.is(err, forge.ErrNotFound)
		s.start()
		run(t, site{client: s.client, name: l.name, clone: l.clone})
	})
}

func TestALostOrRefusedRequestMakesNothingTwice(t *testing.T) {
	onBoth(t, func(t *testing.T, l local) {
		s, proxy := l.subject(t), l.proxy()
		sha := s.start(".github/workflows/w.yml", "on:\n  workflow_dispatch:\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n")
		s.push(s.Commit("Work", "a", "a"), "work")
		faulty := l.open(proxy.URL, l.token(giteatest.Maintainer)).Repo(l.name)
		// Each write is first refused, and then carried out with its reply lost.
		write := func(do func() error) {
			t.Helper()
			var posts atomic.Int32
			proxy.SetFaults(func(r *http.Request) giteatest.Fault {
				if r.Method != http.MethodPost || strings.HasSuffix(r.URL.Path, "/git/tags") {
					return giteatest.Pass
				}
				return map[int32]giteatest.Fault{1: giteatest.Refuse, 2: giteatest.LoseReply}[posts.Add(1)]
			})
			s.ok(do())
		}
		var issue forge.Issue
		var comment forge.Comment
		write(func() (err error) { issue, err = faulty.CreateIssue(s.ctx, "Once", "Only once.\n"); return err })
		write(func() (err error) { comment, err = faulty.CreateComment(s.ctx, issue.Number, "Once.\n"); return err })
		write(func() error { return faulty.React(s.ctx, comment.ID, "eyes") })
		write(func() error { return faulty.CreateLabel(s.ctx, forge.Label{Name: "once", Color: "aabbcc"}) })
		write(func() error { return faulty.SetStatus(s.ctx, sha, forge.Status{Context: "once", State: forge.Success}) })
		write(func() error { return faulty.CreateTag(s.ctx, "once", sha, "Once") })
		write(func() error { return faulty.SaveHook(s.ctx, 0, proxy.URL+"/webhook", "a-secret") })
		write(func() error { return faulty.Protect(s.ctx, "landfall/ledger", giteatest.Bot) })
		write(func() error { _, err := faulty.CreatePull(s.ctx, s.branch("work"), "master", "Once", ""); return err })
		s.equal("issues, comments, reactions, labels, statuses, hooks and pull requests", []int{
			len(must(s.repo.Issues(s.ctx, forge.IssueQuery{}))(s)), len(must(s.repo.Comments(s.ctx, issue.Number))(s)),
			len(must(s.repo.Reactions(s.ctx, comment.ID))(s)), len(must(s.repo.Labels(s.ctx))(s)), len(must(s.repo.Statuses(s.ctx, sha))(s)),
			len(must(l.as(giteatest.Maintainer).Hooks(s.ctx, ""))(s)), len(must(s.repo.Pulls(s.ctx, forge.PullQuery{}))(s)),
		}, []int{1, 1, 1, 1, 1, 1, 1})

		// Nothing can show whether a dispatch happened, so it is sent once.
		var dispatches atomic.Int32
		proxy.SetFaults(func(r *http.Request) giteatest.Fault {
			if !strings.HasSuffix(r.URL.Path, "/dispatches") {
				return giteatest.Pass
			}
			dispatches.Add(1)
			return giteatest.LoseReply
		})
		s.is(faulty.Dispatch(s.ctx, "w.yml", "master", nil), forge.ErrUnclear)
		s.equal("dispatches", dispatches.Load(), int32(1))
		s.ok(s.repo.Dispatch(s.ctx, "w.yml", "master", map[string]string{"undeclared": "dropped"}))
	})
}

func TestARefusalNamesItsCauseAndItsMendAndNoToken(t *testing.T) {
	onBoth(t, func(t *testing.T, l local) {
		s := l.subject(t)
		s.start()
		issue := s.newIssue()
		refused := func(url, token string, kind error, words ...string) {
			t.Helper()
			_, err := l.open(url, token).Repo(l.name).CreateComment(s.ctx, issue, "Hello")
			s.is(err, kind)
			for _, word := range append(words, "comment on "+l.name.String()) {
				if !strings.Contains(err.Error(), word) || token != "" && strings.Contains(err.Error(), token) {
					t.Errorf("%q should hold %q and no token", err, word)
				}
			}
		}
		narrow, grant := l.narrow()
		refused(l.url, narrow, forge.ErrForbidden, grant)
		s.equal("missing scopes", must(l.open(l.url, narrow).Repo(l.name).MissingScopes(s.ctx))(s), []string{grant})
		s.equal("the bot's missing scopes", len(must(s.repo.MissingScopes(s.ctx))(s)), 0)
		refused(l.url, strings.Repeat("a", 40), forge.ErrUnauthorized, "wrong or has expired", "LANDFALL_TOKEN")
		refused(l.url, "", forge.ErrUnauthorized, "needs a token", "LANDFALL_TOKEN")
		refused(strings.Replace(l.url, "http:", "https:", 1), l.token(giteatest.Bot), forge.ErrInvalid, "start the URL with http://")
		l.archive()
		refused(l.url, l.token(giteatest.Bot), forge.ErrArchived, "unarchive")
		s.equal("archived", must(s.repo.Info(s.ctx))(s).Archived, true)
	})
}

func TestRolesHooksAndProtectionAreToldApart(t *testing.T) {
	onBoth(t, func(t *testing.T, l local) {
		s, admin := l.subject(t), l.as(giteatest.Maintainer)
		s.start()
		writers := strings.Join(must(s.repo.Roster(s.ctx))(s).Writers, " ")
		for login, want := range map[string][2]bool{
			giteatest.Maintainer: {true, true}, giteatest.Bot: {true, false}, giteatest.Member: {true, false},
			giteatest.Reader: {}, giteatest.Outsider: {},
		} {
			info := must(l.as(login).Info(s.ctx))(s)
			s.equal(login+" is a writer, may push, is an admin", []bool{strings.Contains(writers, login), info.CanPush, info.IsAdmin},
				[]bool{want[0], want[0], want[1]})
		}

		address := l.proxy().URL + "/webhook"
		s.ok(admin.SaveHook(s.ctx, 0, address+"-old", "first-secret"))
		s.ok(admin.SaveHook(s.ctx, must(admin.Hooks(s.ctx, ""))(s)[0].ID, address, "second-secret"))
		hooks := must(admin.Hooks(s.ctx, "second-secret"))(s)
		if len(hooks) != 1 || hooks[0].URL != address || !hooks[0].Active || len(hooks[0].Missing) > 0 || hooks[0].Secret == forge.SecretDifferent {
			t.Errorf("the webhooks: %+v", hooks)
		}
		if _, err := s.repo.Hooks(s.ctx, ""); forge.Ignore(forge.Ignore(err, forge.ErrForbidden), forge.ErrNotFound) != nil || err == nil {
			t.Errorf("a writer lists the webhooks: %v", err)
		}

		const ledger = "landfall/ledger"
		s.equal("before", must(admin.Protection(s.ctx, ledger))(s).Access, forge.AccessWriters)
		s.ok(admin.Protect(s.ctx, ledger, giteatest.Member))
		s.ok(admin.Protect(s.ctx, ledger, giteatest.Bot))
		s.Git("push", "--quiet", "origin", "master:refs/heads/"+ledger)
		p := must(admin.Protection(s.ctx, ledger))(s)
		s.equal("as an admin sees it", p, forge.Protection{Access: forge.AccessRestricted, Pushers: []string{giteatest.Bot}, ShutOut: true})
		s.equal("as the bot sees it", must(s.repo.Protection(s.ctx, ledger))(s), forge.Protection{Access: forge.AccessProtected})
		s.equal("as another writer sees it", must(l.as(giteatest.Member).Protection(s.ctx, ledger))(s), forge.Protection{
			Access: forge.AccessProtected, ShutOut: true,
		})
	})
}
