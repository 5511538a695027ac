package inbox

import (
	"path/filepath"
	"strings"
	"testing"

	"landfall/internal/giteatest"
)

func TestAFullDiskIsNotReadyBeforeAnyDeliveryFails(t *testing.T) {
	t.Parallel()
	in, _ := open(t, Options{Database: filepath.Join(t.TempDir(), "inbox.db")})
	// SQLite then fails as it does when the file cannot grow.
	giteatest.Must(in.db.ExecContext(t.Context(), `VACUUM; PRAGMA max_page_count = 1`))(t)
	if err := in.Ready(t.Context()); err == nil || !strings.Contains(err.Error(), "disk is full") || in.Ready(t.Context()) == nil {
		t.Fatalf("got %v, or ready again at once", err)
	}
	giteatest.Must(in.db.ExecContext(t.Context(), `PRAGMA max_page_count = 100000`))(t)
	giteatest.Await(t, "it is ready again", func() bool { return in.Ready(t.Context()) == nil })
	if repos := giteatest.Must(in.Repos(t.Context()))(t); len(repos) > 0 {
		t.Errorf("the trial left %+v", repos)
	}
}
