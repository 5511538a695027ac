package workspace_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"landfall/waves/internal/workspace"
)

func TestTheAgentKeepsItsVendorsVariablesAndNoneOfAForges(t *testing.T) {
	const token, other = "0123456789abcdef", "fedcba9876543210"
	kept := []string{"ANTHROPIC_AUTH_TOKEN=a", "CLAUDE_CODE_OAUTH_TOKEN=b", "OPENAI_API_KEY=c", "GITHUB_SHA=d", "LANDFALL_URL=e", "HOME=" + t.TempDir()}
	dropped := []string{
		"LANDFALL_TOKEN_FILE=f", "LANDFALL_WEBHOOK_SECRET=g", "GH_TOKEN=" + other, "ACTIONS_RUNTIME_TOKEN=h", "INPUT_TOKEN=i", "GITHUB_ENV=j",
		"SSH_AUTH_SOCK=k", "GIT_CONFIG_VALUE_0=l", "GIT_ASKPASS=m", "MINE=https://u:" + token + "@host", "COPY=" + other,
	}
	if got := workspace.WithoutForge(slices.Concat(dropped, kept), []string{token}); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}

	home, root := t.TempDir(), t.TempDir()
	settings := "[credential \"https://h\"]\nhelper = store\n[url \"https://u:p@h/\"]\ninsteadOf = https://h/\n[x]\ny = " + token +
		"\n[url \"https://mirror/\"]\ninsteadOf = \"a \\\"b\\\"\"\n"
	if err := os.WriteFile(home+"/.gitconfig", []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := workspace.Env(t.Context(), root, []string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}, []string{token})
	copied, _ := os.ReadFile(root + "/gitconfig")
	if _, rest, _ := strings.Cut(string(copied), "invalid\n"); err != nil || rest != "[url \"https://mirror/\"]\n\tinsteadof = \"a \\\"b\\\"\"\n" {
		t.Errorf("the copy of the user's settings is %q, %v", copied, err)
	}
}
