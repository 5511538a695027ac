name: Landfall wave
description: >-
  Run one `landfall wave` command: a whole attempt with its route's agent (run), one step of an attempt (claim,
  baseline, prove, heartbeat, ask, finish, fail), a scheduling pass (tick), the scope guard (check), or an order
  such as admit. wave.yml beside this file is a whole worker.

inputs:
  command:
    description: The command. "baseline" is `prove --baseline`.
    required: true
  wave:
    description: The wave's issue. For the worker's commands it defaults to the workflow's input "wave".
    default: ""
  attempt:
    description: The attempt's number. It defaults to the workflow's input "attempt".
    default: ""
  token:
    description: For a worker, the job's own token and never the bot's.
    default: ${{ github.token }}
  tick:
    description: With run, "true" to make the bot's pass afterwards, where no server runs.
    default: "false"
  question:
    description: With ask, the question. Paths go in arguments, as --path=docs/.
    default: ""
  notes:
    description: With finish or fail, a file with the worker's own account. It may be missing.
    default: ""
  units:
    description: With heartbeat, finish or fail, the work done in this attempt so far, such as tokens.
    default: ""
  reason:
    description: With fail, why.
    default: ""
  capacity:
    description: With fail, "true" if a usage limit was hit.
    default: "false"
  retry-after:
    description: With capacity, how long the limit lasts, such as 30m.
    default: ""
  resets-at:
    description: With capacity, when the limit ends, in RFC 3339 or Unix seconds.
    default: ""
  arguments:
    description: Further arguments, parted by spaces or lines, such as the range for check. No shell reads them.
    default: ""
  extends:
    description: A repository, as owner/name, whose config holds if this one's extends none. The token must be able to read it.
    default: ""
  dry-run:
    description: Say what would change, and change nothing.
    default: "false"

outputs:
  wave:
    description: The wave's issue.
    value: ${{ steps.landfall.outputs.wave }}
  attempt:
    description: After claim or run, the attempt's number.
    value: ${{ steps.landfall.outputs.attempt }}
  task:
    description: After claim or run, "build", or "prove" for a run that only merges the base and runs the proofs.
    value: ${{ steps.landfall.outputs.task }}
  ending:
    description: After run, how the attempt ended, as one of finish, fail, proof, baseline, ask, capacity, budget, unusable and back.
    value: ${{ steps.landfall.outputs.ending }}
  branch:
    description: After claim, the wave's branch.
    value: ${{ steps.landfall.outputs.branch }}
  base:
    description: After claim, the branch that the wave builds on.
    value: ${{ steps.landfall.outputs.base }}
  base-commit:
    description: After claim, the base's head when the attempt started.
    value: ${{ steps.landfall.outputs.base-commit }}
  contract:
    description: After claim, the path of the contract's JSON file.
    value: ${{ steps.landfall.outputs.contract }}
  brief:
    description: After claim, the path of the task in Markdown, with the evidence of a failed attempt.
    value: ${{ steps.landfall.outputs.brief }}

runs:
  using: composite
  steps:
    - id: landfall
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_WAVE: ${{ inputs.wave }}
        INPUT_ATTEMPT: ${{ inputs.attempt }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_TICK: ${{ inputs.tick }}
        INPUT_QUESTION: ${{ inputs.question }}
        INPUT_NOTES: ${{ inputs.notes }}
        INPUT_UNITS: ${{ inputs.units }}
        INPUT_REASON: ${{ inputs.reason }}
        INPUT_CAPACITY: ${{ inputs.capacity }}
        INPUT_RETRY_AFTER: ${{ inputs.retry-after }}
        INPUT_RESETS_AT: ${{ inputs.resets-at }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_EXTENDS: ${{ inputs.extends }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
      run: |
        . "$GITHUB_ACTION_PATH/../install.sh"
        case "$INPUT_COMMAND" in
          baseline) args=(prove --baseline) ;;
          claim)
            # Outside the checkout, so that the files are never committed.
            files="$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/wave.XXXXXX")"
            args=(claim "--contract=$files/contract.json" "--brief=$files/brief.md")
            ;;
          *) args=("$INPUT_COMMAND") ;;
        esac
        flag() { [ -z "$2" ] || args+=("--$1=$2"); }
        [ -z "$INPUT_WAVE" ] || args+=("$INPUT_WAVE")
        [ ! -f "$INPUT_NOTES" ] || flag notes "$INPUT_NOTES"
        flag attempt "$INPUT_ATTEMPT"
        flag units "$INPUT_UNITS"
        flag reason "$INPUT_REASON"
        flag retry-after "$INPUT_RETRY_AFTER"
        flag resets-at "$INPUT_RESETS_AT"
        flag capacity "${INPUT_CAPACITY#false}"
        flag tick "${INPUT_TICK#false}"
        flag dry-run "${INPUT_DRY_RUN#false}"
        set -f
        # shellcheck disable=SC2086 # parted into words on purpose, with globbing off
        exec landfall-action wave "${args[@]}" $INPUT_ARGUMENTS ${INPUT_QUESTION:+-- "$INPUT_QUESTION"}
