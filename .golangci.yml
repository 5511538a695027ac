version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, usetesting]
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: unused-parameter
        - name: var-naming
    depguard:
      # Imports point down the floors of docs/architecture.md. Tests may look up.
      rules:
        floor-0:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: landfall/actions, desc: floor 0 imports nothing above it}
            - {pkg: landfall/bot, desc: floor 0 imports nothing above it}
            - {pkg: landfall/cmd, desc: floor 0 imports nothing above it}
            - {pkg: landfall/convergence, desc: floor 0 imports nothing above it}
            - {pkg: landfall/failures, desc: floor 0 imports nothing above it}
            - {pkg: landfall/tags, desc: floor 0 imports nothing above it}
            - {pkg: landfall/waves, desc: floor 0 imports nothing above it}
            - {pkg: landfall/webhooks, desc: floor 0 imports nothing above it}
        floor-1:
          files: ["${base-path}/convergence/**", "${base-path}/failures/**", "${base-path}/tags/**", "${base-path}/waves/**", "!$test"]
          list-mode: lax
          allow: [landfall/internal/forge/conflicts] # it reads through the neutral interface
          deny:
            - {pkg: landfall/actions, desc: floor 1 imports only floor 0}
            - {pkg: landfall/bot, desc: floor 1 imports only floor 0}
            - {pkg: landfall/cmd, desc: floor 1 imports only floor 0}
            - {pkg: landfall/webhooks, desc: floor 1 imports only floor 0}
            - {pkg: landfall/convergence$, desc: bot composes the rules}
            - {pkg: landfall/failures$, desc: bot composes the rules}
            - {pkg: landfall/tags$, desc: bot composes the rules}
            - {pkg: landfall/waves$, desc: bot composes the rules}
            - {pkg: landfall/internal/forge/, desc: a rule knows no adapter}
        floor-2:
          files: ["${base-path}/bot/**", "!$test"]
          deny:
            - {pkg: landfall/actions, desc: bot imports only floors 0 and 1}
            - {pkg: landfall/cmd, desc: bot imports only floors 0 and 1}
            - {pkg: landfall/webhooks, desc: bot imports only floors 0 and 1}
        floor-3:
          files: ["${base-path}/actions/**", "${base-path}/webhooks/**", "!$test"]
          deny:
            - {pkg: landfall/cmd, desc: floor 3 imports nothing above it}
        sdks:
          files: ["$all", "!${base-path}/internal/forge/**"]
          deny:
            - {pkg: code.gitea.io/sdk, desc: only its adapter knows an SDK}
            - {pkg: github.com/google/go-github, desc: only its adapter knows an SDK}
        action-binary:
          files: ["${base-path}/cmd/internal/cli/**", "${base-path}/cmd/landfall-action/**", "!$test"]
          deny:
            - {pkg: landfall/cmd/internal/server, desc: landfall-action links no server}
            - {pkg: landfall/cmd/internal/web, desc: landfall-action links no server}
            - {pkg: database/sql, desc: landfall-action links no database}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [landfall]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
