# A worker for Landfall's waves. Copy it to .gitea/workflows/ or .github/workflows/, point each `uses`
# at your copy of Landfall, and fill in the step "Work". On GitHub write that with no address, as
# tools/landfall/actions/wave@main. It needs git and bash, and either Go or landfall-action on the runner.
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
      # Declare here each of the `inputs` that your routes give.
      model:
        description: The model that the route asks for
        default: ""

permissions:
  contents: write
  issues: write
  statuses: write
  # These two are only for the last step.
  actions: write
  pull-requests: write

jobs:
  wave:
    runs-on: ubuntu-latest
    env:
      LANDFALL_WAVE: ${{ inputs.wave }}
      LANDFALL_ATTEMPT: ${{ inputs.attempt }}
    steps:
      - name: Claim the attempt
        id: claim
        uses: https://git.example.com/tools/landfall/actions/wave@main
        with:
          command: claim

      - name: Check out the wave's branch
        env:
          LANDFALL_TOKEN: ${{ github.token }}
          BRANCH: ${{ steps.claim.outputs.branch }}
        run: |
          git init --quiet
          git config user.name "Wave worker"
          git config user.email "wave@landfall.invalid"
          # The token stays off the disk, so a step that is not given it cannot push.
          # shellcheck disable=SC2016
          git config credential.helper '!f() { echo username=x-access-token; echo "password=$LANDFALL_TOKEN"; }; f'
          git config remote.origin.url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
          git fetch --quiet origin
          git checkout --quiet --force -B "$BRANCH" "origin/$BRANCH"

      - name: Prove the base
        uses: https://git.example.com/tools/landfall/actions/wave@main
        with:
          command: baseline

      - name: Merge the base
        env:
          BASE: ${{ steps.claim.outputs.base }}
          TASK: ${{ steps.claim.outputs.task }}
        run: |
          # What the base's proofs left behind must not be committed as the work.
          git reset --quiet --hard
          git clean --quiet --force -d
          # A conflict fails a run that only proves. Otherwise it is left to the worker.
          git merge --quiet --no-edit "origin/$BASE" || { git merge --abort; [ "$TASK" = build ]; }

      - name: Work
        id: work
        if: steps.claim.outputs.task == 'build'
        env:
          LANDFALL_TOKEN: ${{ github.token }}
          WAVE_BRIEF: ${{ steps.claim.outputs.brief }}
          WAVE_CONTRACT: ${{ steps.claim.outputs.contract }}
          WAVE_NOTES: ${{ runner.temp }}/wave-notes.md
          MODEL: ${{ inputs.model }}
        run: |
          # Run your agent here, on the task in $WAVE_BRIEF. What it leaves uncommitted is committed below.
          #   Notes for the report:   write them to $WAVE_NOTES
          #   The work done:          echo "units=48000" >>"$GITHUB_OUTPUT"
          #   A sign of life:         landfall-action wave heartbeat
          #   At a usage limit:       landfall-action wave fail --capacity --retry-after 30m; exit 1
          echo "Fill in the step Work of this workflow." >&2
          exit 1

      - name: Push
        env:
          LANDFALL_TOKEN: ${{ github.token }}
          BASE: ${{ steps.claim.outputs.base }}
        run: |
          # This fails once the wave is cancelled or the attempt superseded.
          landfall-action wave heartbeat
          git add --all
          git diff --cached --quiet || git commit --quiet -m "Work on wave $LANDFALL_WAVE" -m "Wave: $LANDFALL_WAVE"
          if git diff --quiet "origin/$BASE...HEAD"; then
            landfall-action wave fail --reason "The worker changed nothing."
            exit 1
          fi
          git push --quiet origin HEAD

      - name: Prove the work
        uses: https://git.example.com/tools/landfall/actions/wave@main
        with:
          command: prove

      - name: Finish
        uses: https://git.example.com/tools/landfall/actions/wave@main
        with:
          command: finish
          notes: ${{ runner.temp }}/wave-notes.md
          units: ${{ steps.work.outputs.units }}

      - name: Give up
        if: failure() && steps.claim.outcome == 'success'
        uses: https://git.example.com/tools/landfall/actions/wave@main
        with:
          command: fail
          reason: A step of run ${{ github.run_number }} failed.
          notes: ${{ runner.temp }}/wave-notes.md

      # With no server, nothing hears the job's token until the next scheduled tick. Set the variable
      # LANDFALL_TICK to true to move on at once. If this wave needs another run, Gitea cancels this one
      # and its token as the tick ends.
      - name: Move on
        if: always() && vars.LANDFALL_TICK == 'true'
        continue-on-error: true
        uses: https://git.example.com/tools/landfall/actions/wave@main
        with:
          command: tick
