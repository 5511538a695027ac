name: Issue convergence

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: write
  issues: write

jobs:
  converge:
    runs-on: ubuntu-latest
    steps:
      # The action needs no checkout. This one only fetches the action itself, which lives here.
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: ./actions/converge
        with:
          token: ${{ secrets.GITEA_TOKEN }}
