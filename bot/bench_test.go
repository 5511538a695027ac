package bot_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"landfall/bot"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/view"
)

// An idle pass over 200 repositories, beside one bare request to each.
func BenchmarkCatchUp(b *testing.B) { catchUp(b, "idle-", forge.RepoName{}) }

// The same, where all extend one config that has a shared pool.
func BenchmarkCatchUpExtending(b *testing.B) {
	base := giteatest.Shared(b).NewRepo(b)
	base.Commit("Configure", ".landfall.yml", "waves:\n  routes: [{name: one, agent: claude, pool: p}]\n  pools: {p: {lanes: 4}}\n")
	base.Push()
	catchUp(b, "extending-", base.Name)
}

func catchUp(b *testing.B, prefix string, base forge.RepoName) {
	const repos = 200
	server := giteatest.Shared(b)
	var names []forge.RepoName
	for n := range repos {
		name := forge.RepoName{Owner: giteatest.Org, Name: fmt.Sprint(prefix, n)}
		server.API(b, giteatest.Maintainer, http.MethodPost, "/orgs/"+giteatest.Org+"/repos", giteatest.JSON{"name": name.Name, "auto_init": true, "readme": "Default"}, nil)
		names = append(names, name)
	}
	proxy := server.NewProxy(b)
	client := view.Extending(giteatest.NewClient(proxy.URL, server.Token(giteatest.Member)), base)
	overAll := func(each func(forge.RepoName) error) (time.Duration, int) {
		var group errgroup.Group
		group.SetLimit(4)
		start := time.Now()
		for _, name := range names {
			group.Go(func() error { return each(name) })
		}
		if err := group.Wait(); err != nil {
			b.Fatal(err)
		}
		return time.Since(start), len(proxy.Take())
	}
	landfall := bot.New(client, bot.Options{})
	pass := func(name forge.RepoName) error { _, err := landfall.Handle(b.Context(), name); return err }
	overAll(pass) // adopts them
	took, requests := overAll(pass)
	bare, _ := overAll(func(name forge.RepoName) error { _, err := client.Repo(name).Info(b.Context()); return err })
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took.Seconds(), "s")
	b.ReportMetric(took.Seconds()/bare.Seconds(), "times-one-request-each")
	b.ReportMetric(float64(requests)/repos, "requests/repo")
	b.ReportMetric(float64(requests-3*repos), "requests-beyond-3-each")
}
