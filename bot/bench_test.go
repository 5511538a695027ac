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
)

// An idle pass over 200 repositories, beside one bare request to each.
func BenchmarkCatchUp(b *testing.B) {
	const repos = 200
	server := giteatest.Shared(b)
	var names []forge.RepoName
	for n := range repos {
		name := forge.RepoName{Owner: giteatest.Org, Name: fmt.Sprint("idle-", n)}
		server.API(b, giteatest.Maintainer, http.MethodPost, "/orgs/"+giteatest.Org+"/repos", giteatest.JSON{"name": name.Name, "auto_init": true, "readme": "Default"}, nil)
		names = append(names, name)
	}
	proxy := server.NewProxy(b)
	client := giteatest.NewClient(proxy.URL, server.Token(giteatest.Member))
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
}
