package admission_test

import (
	"slices"
	"strings"
	"testing"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/domains"
	"landfall/waves/internal/need"
)

func project(title, body string) admission.Facts {
	cfg := config.Default()
	cfg.Proofs = map[string]config.Proof{"unit": {Run: "true"}}
	return admission.Facts{
		Repo: forge.RepoName{Owner: "acme", Name: "app"}, Issue: forge.Issue{Number: 42, Title: title, Body: body},
		Need: need.Parse(body), Config: cfg,
		Registry: &domains.Registry{Domains: []domains.Domain{
			{Name: "proxy", Paths: []string{"src/proxy/"}, Symptoms: []string{"idle timeout", "lag"}},
		}},
		Tree: listing{
			".gitea/workflows/ci.yml", "Makefile", "README.md", "docs/read me.md", "index.js", "lib/billing/invoice.rb", "main.go",
			"py/app/my_views.py", "py/app/utils.py", "py/cli/utils.py", "src/lexer.rs", "src/proxy/serve.go", "web/Cart.tsx", "web/[id].tsx",
			"App/Orders.cs", "jvm/com/acme/db/Pool.java", "jvm/com/acme/net/Pool.java", "jvm/com/acme/net/Thread.java",
		},
	}
}

// suggested is the draft in a refusal's block, or "".
func suggested(title, body string) string {
	_, block, _ := strings.Cut(admission.Suggest(project(title, body)), "```text\n")
	return block[:max(0, strings.LastIndex(block, "\n"))]
}

func TestADraftHasOnlyWhatTheTextNamesAndTheTreeHolds(t *testing.T) {
	for body, want := range map[string]string{
		"panic: boom\r\n\r\ngoroutine 1 [running]:\r\nmain.pump()\r\n\t/home/ann/app/src/proxy/serve.go:41 +0x1d\r\n" +
			"\t/usr/local/go/src/runtime/main.go:9\r\n\t/root/go/pkg/mod/x.io/y@v1.2.0/main.go:3": "src/proxy/serve.go",
		"Traceback (most recent call last):\n  File \"/usr/lib/python3/dist-packages/py/app/utils.py\", line 1\n" +
			"  File \"/srv/py/cli/utils.py\", line 7, in <module>\nKeyError: 'x'": "py/cli/utils.py",
		"java.lang.NullPointerException\n\tat com.acme.net.Pool$Lease.take(Pool.java:42)\n" +
			"\tat java.base/java.lang.Thread.run(Thread.java:833)": "jvm/com/acme/net/Pool.java",
		"TypeError\n at Cart (webpack:///./web/Cart.tsx:10:3)\n at /app/node_modules/react/index.js:1:1": "web/Cart.tsx",
		"at render (http://localhost:5173/web/Cart.tsx?t=17:10:3)":                                       "web/Cart.tsx",
		"thread 'main' panicked at src/lexer.rs:7:9:\n at /rustc/90b3/library/core/src/lexer.rs:1":       "src/lexer.rs",
		"/var/www/lib/billing/invoice.rb:12:in `total': undefined method":                                "lib/billing/invoice.rb",
		`   at App.Orders.Sum() in C:\Users\Bo Li\shop\App\Orders.cs:line 30`:                            "App/Orders.cs",
		"--- a/src/lexer.rs\n+++ b/src/lexer.rs":                                                         "src/lexer.rs",
		"See serve.go, and the Makefile. Also (lexer.rs)!":                                               "src/proxy/serve.go Makefile src/lexer.rs",
		`In py/app/my\_views.py and _main.go_, or "docs/read me.md"`:                                     "py/app/my_views.py main.go docs/read me.md",
		"在src/lexer.rs中崩溃":                                                                               "src/lexer.rs",
		"`web/[id].tsx` and [main.go](x)":                                                                "web/[id].tsx main.go",
		"All of src/proxy and lib/ is slow":                                                              "src/proxy/ lib/",
		"https://git.example.com/Acme/app/src/branch/main/README.md#L3":                                  "README.md",
		"I get an Idle\r\nTimeout.":                                                                      "domain:proxy",

		"utils.py or Pool.java is broken":                                "",
		"The docs and the web proxy lib have a flag, and/or use Node.js": "",
		"As in https://github.com/other/lib/blob/main/README.md":         "",
		"Add tools/gen/main.go, like `go run` does":                      "",
		"": "",
	} {
		got := need.Parse(suggested("It breaks", body)).Scope
		if joined := strings.ReplaceAll(strings.Join(got, " "), "`", ""); joined != want {
			t.Errorf("%q gives %q, want %q", body, joined, want)
		}
		if text := admission.Suggest(project("It breaks", body)); want == "" && !strings.Contains(text, "no draft to offer") {
			t.Errorf("%q gives %q", body, text)
		}
	}
}

func FuzzADraftIsAdmittedAsItIsPasted(f *testing.F) {
	f.Add("Scope: all of it", "main.go")
	f.Add("<!-- hidden", "at a.B.c(Pool.java:1) \"docs/read me.md\" lag")
	f.Add("``` # Base", "http://localhost/index.js")
	f.Fuzz(func(t *testing.T, title, body string) {
		draft := suggested(title, body)
		objective := markdown.Line(title)
		if draft == "" || need.Parse(body).Objective != "" || len(need.Parse(body).Verification) > 0 || !strings.ContainsAny(objective, "aeiou") {
			return
		}
		facts := project(title, draft)
		c, problems := admission.Draft(facts)
		if facts.Need.Objective == "" && need.Parse("### Objective\n"+markdown.Block(objective)).Objective == "" {
			return // a title such as "none"
		}
		missing := func(entry string) bool { return len(facts.Tree.Files(strings.TrimSuffix(entry, "/"))) == 0 }
		if len(problems) > 0 || slices.ContainsFunc(c.Identities.Scope, missing) {
			t.Fatalf("%q gives the scope %q, with %q", draft, c.Identities.Scope, problems)
		}
	})
}
