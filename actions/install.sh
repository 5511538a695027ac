#!/usr/bin/env bash
# Sourced by each action: leaves landfall-action on PATH, building it from this checkout if it is not there.

landfall_install() {
	command -v landfall-action >/dev/null && return
	if ! command -v go >/dev/null; then
		echo "landfall-action is not on PATH, and there is no Go to build it: install either on the runner" >&2
		return 1
	fi
	local bin
	bin="$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/landfall.XXXXXX")" || return
	# Each job has its copy in another folder, and only with -trimpath can it use what the last one compiled.
	CGO_ENABLED=0 go build -C "$(dirname "${BASH_SOURCE[0]}")/.." -trimpath -buildvcs=false -o "$bin" ./cmd/landfall-action || return
	PATH="$bin:$PATH"
	echo "$bin" >>"${GITHUB_PATH:-/dev/null}"
}

landfall_install
