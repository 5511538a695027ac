//go:build live

package conformance

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/forge/connect"
	"landfall/internal/giteatest"
)

// TestLive leaves branches, tags, issues and commits behind, so its variables are not the everyday ones.
func TestLive(t *testing.T) {
	url, token := os.Getenv("CONFORMANCE_URL"), os.Getenv("CONFORMANCE_TOKEN")
	name, err := forge.ParseRepoName(os.Getenv("CONFORMANCE_REPO"))
	if url == "" || token == "" || err != nil {
		t.Fatal("name a throwaway repository in CONFORMANCE_URL and CONFORMANCE_REPO, and a writer's token in CONFORMANCE_TOKEN")
	}
	client := must(connect.Open(t.Context(), connect.Options{URL: url, Token: token, Kind: os.Getenv("CONFORMANCE_FORGE")}))(t)
	remote, _ := client.Repo(name).Git()
	run(t, site{client: client, name: name, clone: func(t *testing.T) *giteatest.Clone {
		// The token goes into a file, since a failed command is printed with its arguments.
		c := giteatest.NewClone(t)
		c.Write(filepath.Join(".git", "token"), "[http]\nfollowRedirects = false\nextraHeader = Authorization: Basic "+
			base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))+"\n")
		c.Git("config", "include.path", "token")
		c.Git("remote", "add", "origin", remote)
		return c
	}})
}
