package gitremote

import (
	"errors"
	"net/http/cgi" //nolint:gosec // serves git's own backend to this test
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func TestObjectsTravelBothWaysWithPlainGit(t *testing.T) {
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	for name, setup := range map[string]struct{ format, filters string }{
		"filters as on GitHub": {"sha1", "true"}, "no filters": {"sha1", "false"}, "SHA-256": {"sha256", "true"},
	} {
		t.Run(name, func(t *testing.T) {
			root, env := t.TempDir(), []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
			for _, args := range []string{
				"init --bare --object-format=" + setup.format + " .", "config http.receivepack true", "config receive.fsckObjects true",
				"config uploadpack.allowFilter " + setup.filters, "config uploadpackfilter.tree.maxDepth 0",
			} {
				cmd := exec.Command(program, strings.Fields(args)...)
				cmd.Dir, cmd.Env = root, env
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
			}
			server := httptest.NewServer(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: t.Output(),
				Env: append(env, "GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT="+filepath.Dir(root))})
			defer server.Close()
			remote := New(server.URL+"/"+filepath.Base(root), transport.New(transport.Options{Origins: []string{server.URL}}))

			f, long := Format{sha256: setup.format == "sha256"}, strings.Repeat("a line that deltas share\n", 5000)
			a, b := f.Object(plumbing.BlobObject, []byte(long+"a")), f.Object(plumbing.BlobObject, []byte(long+"b"))
			tree := f.Tree([]Entry{{ModeFile, "b", b.ID}, {ModeFile, "a", a.ID}})
			commit := f.Object(plumbing.CommitObject, []byte("tree "+tree.ID+"\nauthor A <a@b> 1 +0000\ncommitter A <a@b> 1 +0000\n\nOne\n"))
			if err := remote.Push(t.Context(), Update{Ref: "refs/heads/x", New: commit.ID}, f.Pack([]Object{a, b, tree, commit})); err != nil {
				t.Fatal(err)
			}
			for _, ids := range [][]string{{commit.ID}, {tree.ID}, {a.ID, b.ID}} {
				got, err := remote.Fetch(t.Context(), Want{IDs: ids})
				if err != nil || got[ids[0]].ID != ids[0] || setup.filters == "true" && len(got) != len(ids) {
					t.Errorf("asked for %q, got %d objects, %v", ids, len(got), err)
				}
			}
			if _, err := remote.Fetch(t.Context(), Want{IDs: []string{strings.Repeat("1", len(a.ID))}}); !errors.Is(err, forge.ErrUnavailable) {
				t.Errorf("an unknown object gives %v", err)
			}
		})
	}
}

func FuzzFetchReply(f *testing.F) {
	blob := Format{}.Object(plumbing.BlobObject, []byte("a"))
	f.Add(Format{}.Pack([]Object{blob, Format{}.Tree([]Entry{{ModeFile, "a", blob.ID}})}))
	f.Add([]byte("0011shallow-info\n0001000dpackfile\n0009\x01PACK0000"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if pack, _ := packOf(reply); len(pack) > len(reply) {
			t.Fatal("the pack is longer than the reply")
		}
		objects, _ := Format{}.unpack(reply)
		for id, o := range objects {
			if _, _ = o.Entries(); (Format{}).Object(o.Type, o.Data).ID != id {
				t.Fatalf("%s is misnamed", id)
			}
		}
	})
}
