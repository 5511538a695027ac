package workspace

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"landfall/internal/checkout"
	"landfall/internal/lazy"
)

var (
	// forgeSecret matches the variables that carry a forge's or a runner's credentials. An agent's vendor's are not among them.
	forgeSecret = lazy.Compile(`(?i)^(LANDFALL|GITEA|FORGEJO|FORGE|GITHUB|GH|TEA|ACTIONS|INPUT|RUNNER)_` +
		`.*(TOKEN|SECRET|KEY|PASSWORD|DATABASE|SNAPSHOT)|^(GH|GITHUB|GITEA)_PAT$`)
	// gitOrJobAccess matches what leads git to a credential or to another checkout, and the files that steer a job's later steps.
	gitOrJobAccess = lazy.Compile(`^GIT_(CONFIG.*|ASKPASS|SSH.*|DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)$|` +
		`^SSH_(AUTH_SOCK|ASKPASS)$|^(GITHUB|GITEA|FORGEJO)_(ENV|PATH|OUTPUT|STATE)$|^INPUT_`)
	anySecret = lazy.Compile(`(?i)(TOKEN|SECRET|KEY|PASSWORD|_PAT)$`)
	// unsharedSetting matches the git settings that hold or lead to a credential, or that would ask for one.
	unsharedSetting = lazy.Compile(`(?i)^(credential|include|includeif|github|gitea)\.|^core\.(askpass|sshcommand)\b|` +
		`^http\.[^\n]*(extraheader|cookiefile|sslkey|sslcert)\b|^(commit|tag)\.gpgsign\b|https?://[^/\s]+@`)
)

// shortestSecret keeps a value such as "true" from being taken for one.
const shortestSecret = 12

func valuesNamed(env []string, names *regexp.Regexp) []string {
	var values []string
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		value = strings.TrimSpace(value)
		if len(value) >= shortestSecret && anySecret().MatchString(name) && names.MatchString(name) {
			values = append(values, value)
		}
	}
	return values
}

// Secrets lists the values of the variables that are named as secrets, the agent's own too, for redaction.
func Secrets(env []string) []string { return valuesNamed(env, anySecret()) }

// ForgeSecrets adds to some secrets those of any forge in an environment, and the form in which git sends each.
func ForgeSecrets(env, known []string) []string {
	var all []string
	for _, secret := range slices.Concat(known, valuesNamed(env, forgeSecret())) {
		if secret != "" {
			all = append(all, secret, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+secret)))
		}
	}
	return all
}

func holdsAny(text string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) })
}

// WithoutForge is an environment less every credential of a forge.
func WithoutForge(env, secrets []string) []string {
	secrets = ForgeSecrets(env, secrets)
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return forgeSecret().MatchString(name) || gitOrJobAccess().MatchString(name) || holdsAny(value, secrets)
	})
}

// Env is the environment of the agent, of setup and of the proofs. In place of the user's git settings they get
// a copy with no credential, which is written to the folder root.
func Env(ctx context.Context, root string, env, secrets []string) ([]string, error) {
	cmd := checkout.Checkout{Dir: root}.Command(ctx, "config", "--list", "-z")
	cmd.Env = slices.Concat(env, []string{"GIT_DIR=" + os.DevNull, "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS="})
	listed, _ := cmd.Output() // settings that git cannot read are left out
	config := "[user]\n\tname = " + authorName + "\n\temail = " + authorEmail + "\n"
	forge := ForgeSecrets(env, secrets)
	for setting := range strings.SplitSeq(string(listed), "\x00") {
		if setting != "" && !unsharedSetting().MatchString(setting) && !holdsAny(setting, forge) {
			config += configLines(setting)
		}
	}
	clean := append(WithoutForge(env, secrets),
		"GIT_CONFIG_GLOBAL="+filepath.Join(root, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")
	return clean, writeFiles(root, file{"gitconfig", config})
}

// configLines writes a setting that git has listed as "section.subsection.name\nvalue".
func configLines(setting string) string {
	key, value, hasValue := strings.Cut(setting, "\n")
	first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
	if first < 0 {
		return ""
	}
	section, line := key[:first], key[last+1:]
	if first < last {
		section += " " + quote(key[first+1:last])
	}
	if hasValue {
		line += " = " + quote(value)
	}
	return "[" + section + "]\n\t" + line + "\n"
}
