name: Landfall tags
description: >-
  Find, ensure, audit and repair release tags, on the forge and with no checkout.
  A tag made with the job token starts no workflow: give a user's token if one must run on the tag.

inputs:
  command:
    description: latest, next, ensure, audit, repair or surfaces.
    default: latest
  namespace:
    description: main, a name such as tui, or any. By default main; for audit, repair and surfaces, any.
    default: ""
  version:
    description: For ensure, the version, as 1.2.3, v1.2.3 or tui-v1.2.3.
    default: ""
  bump-sha:
    description: For ensure, exactly the commit to tag. By default the one that set the version, else the branch's head.
    default: ""
  bump:
    description: For next, major, minor or patch. By default the conventional commits decide.
    default: ""
  branch:
    description: The branch whose history counts. By default the job's own, else the default branch.
    default: ""
  prerelease:
    description: For latest, let prereleases count.
    default: "false"
  force:
    description: For repair, move or delete wrong tags, after a backup.
    default: "false"
  write:
    description: For surfaces, mend the files. This needs a checkout.
    default: "false"
  dry-run:
    description: Say what would change, and change nothing.
    default: "false"
  token:
    description: The token. The default is the job token, whose tags start no workflow.
    default: ${{ github.token }}

outputs:
  tag:
    description: The tag that was found, proposed or made. It is empty if there is none.
    value: ${{ steps.tag.outputs.tag }}
  version:
    description: That tag's version, with no prefix.
    value: ${{ steps.tag.outputs.version }}

runs:
  using: composite
  steps:
    - id: tag
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_BUMP_SHA: ${{ inputs.bump-sha }}
        INPUT_BUMP: ${{ inputs.bump }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_PRERELEASE: ${{ inputs.prerelease }}
        INPUT_FORCE: ${{ inputs.force }}
        INPUT_WRITE: ${{ inputs.write }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        # The default gives way to a LANDFALL_TOKEN that the workflow sets.
        INPUT_TOKEN: ${{ inputs.token == github.token && env.LANDFALL_TOKEN || inputs.token }}
        GITHUB_TOKEN: ${{ github.token }}
      run: |
        . "$GITHUB_ACTION_PATH/../install.sh"
        is() {
          case "$2" in
            [Tt]rue | TRUE | yes | on | 1) return 0 ;;
            [Ff]alse | FALSE | no | off | 0 | "") return 1 ;;
          esac
          echo "the input $1 must be true or false" >&2
          exit 2
        }
        read -r command more <<<"$INPUT_COMMAND"
        args=(--namespace="$INPUT_NAMESPACE")
        operand=$more
        case "$command" in
          latest) if is prerelease "$INPUT_PRERELEASE"; then args+=(--prerelease); fi ;;
          next) operand=${more:-$INPUT_BUMP} ;;
          ensure)
            operand=${more:-$INPUT_VERSION}
            if [ -n "$INPUT_BUMP_SHA" ]; then args+=(--bump-sha="$INPUT_BUMP_SHA"); fi
            ;;
          repair) if is force "$INPUT_FORCE"; then args+=(--force); fi ;;
          audit | surfaces) ;;
          *)
            echo "the input command must be latest, next, ensure, audit, repair or surfaces" >&2
            exit 2
            ;;
        esac
        if [ "$command" = surfaces ] && is write "$INPUT_WRITE"; then
          args+=(--write)
        else
          branch=$INPUT_BRANCH
          if [ -z "$branch" ] && [[ "${GITHUB_REF:-}" == refs/heads/* ]]; then branch=${GITHUB_REF#refs/heads/}; fi
          args+=(--repo="${LANDFALL_REPO:-$GITHUB_REPOSITORY}" --branch="$branch")
        fi
        landfall-action tag "$command" "${args[@]}" -- ${operand:+"$operand"}
