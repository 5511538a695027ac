package bot_test

import (
	"testing"

	"landfall/bot"
	"landfall/internal/giteatest"
	"landfall/waves"
)

func TestTheBoardShowsAWaveThatWasGivenACommand(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t).WithoutActions()
	r.Commit("Begin", "a.txt", "a")
	r.Push()
	r.NewIssue(giteatest.Maintainer, "Change a", "### Objective\n\nChange it.\n\n### Scope\n\n- a.txt\n")
	landfall := bot.New(r.Server.Client(giteatest.Bot), bot.Options{})
	giteatest.Must(landfall.Give(t.Context(), r.Name.String(), 1, waves.Admit{}))(t)
	board := giteatest.Must(landfall.Board(t.Context(), r.Name.String()))(t)
	if len(board.Waves) != 1 || board.Waves[0].Title != "Change a" {
		t.Errorf("the waves are %+v", board.Waves)
	}
	if _, err := landfall.Board(t.Context(), "no name"); err == nil {
		t.Error("a repository with no owner has a board")
	}
}
