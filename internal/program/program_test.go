package program_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"landfall/internal/program"
)

func TestAReleaseIsInstalledOnlyIfItsChecksumMatches(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	served := "tampered"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".sha256") {
			_, _ = fmt.Fprintf(w, "%x  tool\n", sha256.Sum256([]byte("genuine")))
		} else {
			_, _ = fmt.Fprint(w, served)
		}
	}))
	defer site.Close()
	tool := program.Program{Name: "no-such-tool", Variable: "NO_SUCH_TOOL_BIN", Release: site.URL + "/tool"}

	if _, err := tool.Find(t.Context()); err == nil || !strings.Contains(err.Error(), "checksum") || !strings.Contains(err.Error(), tool.Variable) {
		t.Fatalf("a tampered release gave %v", err)
	}
	served = "genuine"
	path, err := tool.Find(t.Context())
	if got, _ := os.ReadFile(path); err != nil || string(got) != "genuine" {
		t.Fatalf("installed %q, %v", got, err)
	}
	site.Close()
	if again, err := tool.Find(t.Context()); again != path {
		t.Fatalf("the cached copy was not used: %v", err)
	}
}

func TestAWrongVariableIsAnErrorAndNotAFallback(t *testing.T) {
	t.Setenv("SH_BIN", "/no/such/file")
	if _, err := (program.Program{Name: "sh", Variable: "SH_BIN"}).Find(t.Context()); err == nil || !strings.Contains(err.Error(), "SH_BIN") {
		t.Fatalf("got %v", err)
	}
}
