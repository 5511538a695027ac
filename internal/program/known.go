package program

import "runtime"

// Gitea is the forge that the tests and the demo run against.
func Gitea() Program {
	const version = "1.25.5"
	platform := runtime.GOOS
	if platform == "darwin" {
		platform += "-10.12"
	}
	return Program{
		Name: "gitea", Variable: "GITEA_BIN", Conda: "gitea=" + version,
		Release: "https://dl.gitea.com/gitea/" + version + "/gitea-" + version + "-" + platform + "-" + runtime.GOARCH,
	}
}

// Postgres is the database server. Its folder, once links are followed, also holds initdb.
func Postgres() Program {
	return Program{Name: "postgres", Variable: "POSTGRES_BIN", Elsewhere: []string{"/usr/lib/postgresql/*/bin/postgres"}, Conda: "postgresql"}
}

// Runner is Gitea's own runner.
func Runner() Program {
	return Program{Name: "runner", Variable: "RUNNER_BIN", GoPackage: "gitea.com/gitea/runner@v1.0.9-0.20260731160927-34bfa1915022", OffPath: true}
}

// Actionlint checks workflows.
func Actionlint() Program {
	return Program{Name: "actionlint", Variable: "ACTIONLINT_BIN", Conda: "actionlint=1.7.12", GoPackage: "github.com/rhysd/actionlint/cmd/actionlint@v1.7.12"}
}

// Linter is golangci-lint.
func Linter() Program {
	return Program{Name: "golangci-lint", Variable: "GOLANGCI_LINT_BIN", Conda: "golangci-lint=2.12.2", GoPackage: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2"}
}
