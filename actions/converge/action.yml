name: Landfall converge
description: >-
  Close the issues that landed commits fix, comment on those they mention, and handle whatever else
  the job's event asks of Landfall. It needs no checkout.

inputs:
  token:
    description: A token that may write issues and push refs. The job's own will do.
    default: ${{ github.token }}
  branches:
    description: Watched branches, as names or globs parted by commas, spaces or lines. Replaces converge.branches.
    default: ""
  extends:
    description: A repository, as owner/name, whose config holds if this one's extends none. The token must be able to read it.
    default: ""
  dry-run:
    description: Say what would change, and change nothing.
    default: "false"
  strict:
    description: Fail the step on an error. Otherwise an error is a warning, and the next run picks up the work.
    default: "false"

outputs:
  closed:
    description: The numbers of the issues that were closed, parted by commas.
    value: ${{ steps.landfall.outputs.closed }}
  reopened:
    description: The numbers of the issues that were reopened, parted by commas.
    value: ${{ steps.landfall.outputs.reopened }}
  referenced:
    description: The numbers of the issues that got a comment for a mention, parted by commas.
    value: ${{ steps.landfall.outputs.referenced }}

runs:
  using: composite
  steps:
    - id: landfall
      shell: bash
      env:
        # The default gives way to a LANDFALL_TOKEN that the workflow sets.
        INPUT_TOKEN: ${{ inputs.token == github.token && env.LANDFALL_TOKEN || inputs.token }}
        INPUT_BRANCHES: ${{ inputs.branches }}
        INPUT_EXTENDS: ${{ inputs.extends }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_STRICT: ${{ inputs.strict }}
      run: |
        if . "$GITHUB_ACTION_PATH/../install.sh"; then
          exec landfall-action
        fi
        echo "::warning::Landfall did not run, because landfall-action could not be found or built."
        case "$INPUT_STRICT" in [Tt]rue | TRUE | yes | on | 1) exit 1 ;; esac
