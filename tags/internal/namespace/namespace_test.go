package namespace_test

import (
	"strings"
	"testing"

	"landfall/internal/config"
	"landfall/tags/internal/namespace"
)

func configured() namespace.Set {
	return namespace.NewSet(config.Tags{Namespaces: map[string]config.Namespace{
		"app": {Prefix: new("v")}, "tui": {Prefix: new("tui-v")}, "cli": {Prefix: new("rel")}, "sdk": {},
	}})
}

func TestReadSortsNamesIntoNamespaces(t *testing.T) {
	for _, c := range []struct {
		set       namespace.Set
		tag, want string
	}{
		{tag: "v1.2.3", want: "main 1.2.3"},
		{tag: "1.2.3-rc.1+b5", want: "main 1.2.3-rc.1+b5"},
		{tag: "v1.2.0rc1", want: "main 1.2.0rc1"},
		{tag: "V1.2.3", want: "main 1.2.3 malformed"},
		{tag: "v1.2", want: "main 1.2.0"},
		{tag: "v.1.02.3", want: "main 1.2.3 malformed"},
		{tag: "dev-1.0.0", want: "dev 1.0.0"},
		{tag: "@acme/ui@2.0.0", want: "@acme/ui 2.0.0"},
		{tag: "api-v2-v1.0.0", want: "api-v2 1.0.0"},
		{tag: "python-3.11-v1.0.0", want: "python-3.11 1.0.0"},
		{tag: "v1"},
		{tag: "dev1.0.0"},
		{tag: "v1.2.3.4", want: "main 1.2.3.4"},
		{tag: "v1.2.3.4.5"},
		{set: configured(), tag: "v1.2.3", want: "app 1.2.3"},
		{set: configured(), tag: "1.2.3", want: "app 1.2.3 malformed"},
		{set: configured(), tag: "tui-1.2.3", want: "tui 1.2.3 malformed"},
		{set: configured(), tag: "TUI-v1.2.3", want: "tui 1.2.3 malformed"},
		{set: configured(), tag: "tui/v1.2.3", want: "tui 1.2.3 malformed"},
		{set: configured(), tag: "tui-extra-v1.2.3", want: "tui-extra 1.2.3"},
		{set: configured(), tag: "rel1.2.3", want: "cli 1.2.3"},
		{set: configured(), tag: "rel1.2", want: "cli 1.2.0"},
		{set: configured(), tag: "cli-v1.2.3", want: "cli 1.2.3 malformed"},
		{set: configured(), tag: "sdk/v1.2.3", want: "sdk 1.2.3"},
	} {
		got := ""
		if n, ok := c.set.Read(c.tag); ok {
			if got = n.Namespace + " " + n.Version.Text; n.Malformed {
				got += " malformed"
			}
		}
		if got != c.want {
			t.Errorf("%s reads as %q, want %q", c.tag, got, c.want)
		}
	}
}

func TestTagsAreReadSideBySide(t *testing.T) {
	for tags, want := range map[string]string{
		"v1.8.1 v1.9":                       "v1.9",
		"2025.11.12 2026.01.04":             "2026.01.04",
		"2022.06.15 2022.06.15.2 v1.0.1":    "2022.06.15.2",
		"v1.0.0+9 v1.0.0+10":                "v1.0.0+10",
		"v1.0.0+b.10 v1.0.0+b.9 v1.0.0":     "v1.0.0+b.10",
		"3.6 3.6b 3.6a":                     "3.6b",
		"4.1.9.Final 4.1.10.Final 5.0.0.M1": "4.1.10.Final",
		"1.0.0 2.0.0beta 2.0.0rc":           "1.0.0",
		"v1 v1.2 v1.2.0 1.x 1.2.x":          "v1.2.0",
		"V1.0.0 V1.1.0":                     "V1.1.0",
		"v1.0.0 v1.1.0 V1.2.0":              "v1.1.0",
		"8_9_1 8_10_0":                      "8_10_0",
		"2025-12-30 2026-01-04":             "2026-01-04",
		"v9 v10":                            "v10",
		"v1.0.0 2026-01-04 nightly v2-beta": "v1.0.0, unread 2026-01-04 nightly v2-beta",
		"v1.0.0 v2 build-7 build-8":         "v1.0.0, unread build-7 build-8 v2",
	} {
		sorted := namespace.Set{}.Sort(strings.Fields(tags), nil)
		got := namespace.Latest(sorted.Names, namespace.Main, false).Tag
		if len(sorted.Unread) > 0 {
			got += ", unread " + strings.Join(sorted.Unread, " ")
		}
		if got != want {
			t.Errorf("of %s the latest is %q, want %q", tags, got, want)
		}
	}
}

// FuzzRead holds that a name and its twin mean the same, and that the twin is well-formed.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"v1.2.3", "V1.2", "tui-1.2.3", "sdk/v0.3.0-rc.1+x", "net-http-0.9.0", "1.2.0.dev3", "rel01.2", "vNext", "0.0.0 ",
		"v99999999999999999999.0.0",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, tag string) {
		for _, set := range []namespace.Set{{}, configured()} {
			n, ok := set.Read(tag)
			if !ok {
				continue
			}
			if n.Namespace == "" || !strings.HasPrefix(tag, n.Prefix) || !n.Malformed && n.Prefix+n.Version.Written != tag {
				t.Fatalf("%q reads as %+v", tag, n)
			}
			if _, known := set.Config(n.Namespace); !known && n.Namespace != namespace.Main {
				continue
			}
			name := set.Prefix(n.Namespace, nil) + n.Version.Text
			if twin, _ := set.Read(name); twin.Malformed || twin.Namespace != n.Namespace || !twin.Version.Same(n.Version) {
				t.Fatalf("%q reads as %+v, but its twin %q as %+v", tag, n, name, twin)
			}
		}
	})
}
