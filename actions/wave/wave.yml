# A worker for Landfall's waves. Copy it to .gitea/workflows/ or .github/workflows/, point `uses` at your copy
# of Landfall, and name it in a route: {name: ci, agent: claude, workflow: wave.yml}. On GitHub write `uses` with
# no address, as tools/landfall/actions/wave@main. The runner needs git, bash, the agent, and Go or landfall-action.
name: wave
run-name: Wave ${{ inputs.wave }}, attempt ${{ inputs.attempt }}

on:
  workflow_dispatch:
    inputs:
      wave:
        description: The wave's issue
        required: true
      attempt:
        description: The attempt's number
        required: true

permissions:
  contents: write
  issues: write
  statuses: write
  # These are only for the tick.
  actions: write
  checks: read
  pull-requests: write

jobs:
  wave:
    runs-on: ubuntu-latest
    steps:
      - uses: https://git.example.com/tools/landfall/actions/wave@main
        env:
          # The agent's own key, under the name that it reads.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          command: run
          # With no server, nothing hears a job's token until the next scheduled tick. Set the variable
          # LANDFALL_TICK to true to move on at once.
          tick: ${{ vars.LANDFALL_TICK }}
