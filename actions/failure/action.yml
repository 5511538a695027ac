name: Landfall failure issue
description: Keep one issue for a cause of failure. Repeats are counted in it, and recovery closes it.

inputs:
  subsystem:
    description: What fails, such as backup.
    required: true
  kind:
    description: How it fails, such as timeout.
    required: true
  message:
    description: What went wrong. Secrets in it are redacted.
    default: ""
  message-file:
    description: A file to add to the message, such as a log.
    default: ""
  command:
    description: report or resolve.
    default: report
  status:
    description: The job's status, in place of command. A failure is reported, success resolves, and a cancelled job does neither.
    default: ""
  extends:
    description: A repository, as owner/name, whose config holds if this one's extends none. The token must be able to read it.
    default: ""
  dry-run:
    description: Say what would change, and change nothing.
    default: "false"
  strict:
    description: Fail the step when the forge cannot be written to. Otherwise that is a warning.
    default: "false"
  token:
    description: A token that may write issues.
    default: ${{ github.token }}

outputs:
  issue:
    description: The issue's number. It is empty if there is none.
    value: ${{ steps.failure.outputs.issue }}
  action:
    description: opened, counted, reopened, closed or none.
    value: ${{ steps.failure.outputs.action }}

runs:
  using: composite
  steps:
    - id: failure
      # Without this, some runners skip the step in a job that has already failed.
      if: always()
      shell: bash
      env:
        INPUT_SUBSYSTEM: ${{ inputs.subsystem }}
        INPUT_KIND: ${{ inputs.kind }}
        INPUT_MESSAGE: ${{ inputs.message }}
        INPUT_MESSAGE_FILE: ${{ inputs.message-file }}
        INPUT_COMMAND: ${{ inputs.status || inputs.command }}
        INPUT_EXTENDS: ${{ inputs.extends }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_STRICT: ${{ inputs.strict }}
        # The default gives way to a LANDFALL_TOKEN that the workflow sets.
        INPUT_TOKEN: ${{ inputs.token == github.token && env.LANDFALL_TOKEN || inputs.token }}
      run: |
        case "$INPUT_COMMAND" in
          report | failure | "") args=(report --message="$INPUT_MESSAGE" --message-file="$INPUT_MESSAGE_FILE") ;;
          resolve | success) args=(resolve) ;;
          cancelled | skipped)
            echo "The job was $INPUT_COMMAND, which is no failure."
            echo "action=none" >>"${GITHUB_OUTPUT:-/dev/null}"
            exit 0
            ;;
          *)
            echo "the input command must be report or resolve, and status success, failure, cancelled or skipped" >&2
            exit 2
            ;;
        esac
        code=0
        { . "$GITHUB_ACTION_PATH/../install.sh" && landfall-action failure "${args[@]}" --subsystem="$INPUT_SUBSYSTEM" --kind="$INPUT_KIND"; } || code=$?
        case "$code,$INPUT_STRICT" in 0,* | 2,* | *,[Tt]rue | *,TRUE | *,yes | *,on | *,1) exit "$code" ;; esac
        echo "::warning::The failure issue could not be brought up to date; the cause is in this step's log."
