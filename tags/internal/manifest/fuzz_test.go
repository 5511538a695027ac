package manifest_test

import (
	"slices"
	"testing"

	"landfall/tags/internal/manifest"
	"landfall/tags/internal/version"
)

// The places of a version lie in the file and apart. Another version put there is found again, and leaves a sound file sound.
func FuzzFind(f *testing.F) {
	files := [][2]string{
		{"package.json", "\ufeff" + `{"dependencies": {"version": "9.9.9"}, "version": "v1.0.0"}`},
		{"package-lock.json", `{"version": "1.0.0", "packages": {"": {"version": "1.0.0"}, "node_modules/a": {"version": "9.9.9"}}}`},
		{"Cargo.toml", "[package]\nname = 'app'\nversion = \"1.0.0\"\n[dependencies.a]\nversion = '9.9.9'\n"},
		{"pyproject.toml", "[project]\nversion = \"\"\"1.0.0\"\"\"\n"},
		{"uv.lock", "[[package]]\nname = \"app\"\nversion = \"1.0.0\"\nsource = { editable = \".\" }\n"},
		{"Gemfile.lock", "PATH\n  remote: .\n  specs:\n    app (1.0.0)\n"},
		{"pom.xml", "<project><version>${v}</version><properties><v> 1.0.0 </v></properties></project>"},
		{"app.csproj", "<Project><PropertyGroup><VersionPrefix>1.0.0</VersionPrefix><VersionSuffix>rc.1</VersionSuffix></PropertyGroup></Project>"},
		{"mix.exs", "@version \"1.0.0\"\n[version: @version] # version: \"9.9.9\""},
		{"setup.py", "V = '1.0.0'\nsetup(name='app', version=V)"},
		{"build.gradle", "/* version = '9.9.9' */\nallprojects {\n  version = '1.0.0'\n}"},
		{"CMakeLists.txt", "set(V 1.0.0)\nproject(app VERSION ${V})"},
	}
	for kind, file := range files {
		if len(manifest.Find(file[0], []byte(file[1]), manifest.Own{})) == 0 {
			f.Errorf("the seed %s has no version", file[0])
		}
		f.Add(uint8(kind), []byte(file[1]))
	}
	f.Add(uint8(2), []byte("version = '''\n1.0.0'''"))
	f.Add(uint8(6), []byte("<project><version><![CDATA[1.0.0]]></version></project>"))
	f.Add(uint8(7), []byte("<Project><PropertyGroup><VersionPrefix>$(VersionSuffix)</VersionPrefix>"+
		"<VersionSuffix>1</VersionSuffix></PropertyGroup></Project>"))
	f.Fuzz(func(t *testing.T, kind uint8, data []byte) {
		name := files[int(kind)%len(files)][0]
		sound := manifest.Check(name, data) == nil
		manifest.Describe(name, data)
		places := manifest.Find(name, data, manifest.Own{})
		_, isVersion := version.Mend(manifest.Text(data, places))
		slices.SortFunc(places, func(a, b manifest.Place) int { return b.Start - a.Start })
		bumped, end := data, len(data)
		for _, p := range places {
			if p.Start > p.End || p.End > end {
				t.Fatalf("%s %q has the places %v", name, data, places)
			}
			bumped, end = slices.Concat(bumped[:p.Start], []byte("2.0.0"), bumped[p.End:]), p.Start
		}
		if err := manifest.Check(name, bumped); sound && err != nil {
			t.Fatalf("%q becomes %q: %v", data, bumped, err)
		}
		again := manifest.Find(name, bumped, manifest.Own{})
		if isVersion && (len(again) != len(places) || string(bumped[again[0].Start:again[0].End]) != "2.0.0") {
			t.Errorf("%s %q becomes %q, with the places %v", name, data, bumped, again)
		}
	})
}
