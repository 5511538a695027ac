package bot_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing"

	"landfall/bot"
	"landfall/internal/giteatest"
	"landfall/waves"
)

// One pass does all that the server does at a catch-up.
func ExampleConnect() {
	ctx := context.Background()
	b, err := bot.Connect(ctx, bot.Forge{URL: os.Getenv("LANDFALL_URL"), Token: os.Getenv("LANDFALL_TOKEN")}, bot.Options{})
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := b.Pass(ctx, os.Getenv("LANDFALL_REPO"))
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range outcome.Changes {
		fmt.Println(change)
	}
}

// A command is a typed value, and a refusal has a code.
func ExampleBot_Give() {
	ctx := context.Background()
	b, err := bot.Connect(ctx, bot.Forge{URL: os.Getenv("LANDFALL_URL"), Token: os.Getenv("LANDFALL_TOKEN")}, bot.Options{})
	if err != nil {
		log.Fatal(err)
	}
	reply, err := b.Give(ctx, os.Getenv("LANDFALL_REPO"), 1, waves.Dispatch{Priority: new(1)})
	switch refusal, refused := errors.AsType[*waves.Refusal](err); {
	case refused && refusal.Code == waves.CodeBadIssue:
		fmt.Println("The issue must be edited first:", refusal.Text)
	case err != nil:
		log.Fatal(err)
	default:
		fmt.Println(reply.Text)
	}
}

func TestTheExamplesRunOnARealForge(t *testing.T) {
	repo := giteatest.Shared(t).NewRepo(t)
	repo.Commit("Start", "README.md", "Hello\n")
	repo.Push()
	issue := repo.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWork.\n### Scope\nREADME.md")
	t.Setenv("LANDFALL_URL", repo.Server.URL)
	t.Setenv("LANDFALL_TOKEN", repo.Server.Token(giteatest.Bot))
	t.Setenv("LANDFALL_REPO", repo.Name.String())
	ExampleBot_Give()
	repo.SetOpen(issue, false)
	if !repo.Issue(issue).HasLabel("wave/building") {
		t.Fatalf("the command left the labels %q", repo.Issue(issue).Labels)
	}
	ExampleConnect()
	if !repo.Issue(issue).HasLabel("wave/cancelled") {
		t.Errorf("the pass left the labels %q", repo.Issue(issue).Labels)
	}
}
