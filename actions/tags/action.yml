name: Landfall tags
description: >-
  Find, ensure, audit and repair release tags and make releases, on the forge and with no checkout.
  A tag made with the job token starts no workflow: give a user's token if one must run on the tag.

inputs:
  command:
    description: latest, next, ensure, audit, repair, restore, surfaces, bump, notes or release. Bump needs a checkout with its whole history.
    default: latest
  namespace:
    description: main, a name such as tui, or any. By default main; for audit, repair and surfaces, any.
    default: ""
  version:
    description: For ensure, bump, notes and release, the version, as 1.2.3, v1.2.3 or tui-v1.2.3.
    default: ""
  bump-sha:
    description: For ensure and release, exactly the commit to tag. By default the one that set the version, else the branch's head.
    default: ""
  bump:
    description: For next and bump, major, minor or patch. By default the conventional commits decide.
    default: ""
  branch:
    description: The branch whose history counts. By default the job's own, else the default branch; for latest, all tags count.
    default: ""
  prerelease:
    description: For latest, let prereleases count.
    default: "false"
  force:
    description: For repair, move or delete wrong tags, after a backup.
    default: "false"
  tag:
    description: For repair, the only tags to mend, one or more. For restore, the tag to put back.
    default: ""
  write:
    description: For surfaces, mend the files. This needs a checkout.
    default: "false"
  extends:
    description: A repository, as owner/name, whose config holds if this one's extends none. The token must be able to read it.
    default: ""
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
  notes:
    description: For notes and release, the notes as Markdown.
    value: ${{ steps.tag.outputs.notes }}
  url:
    description: For release, the release's page.
    value: ${{ steps.tag.outputs.url }}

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
        INPUT_TAG: ${{ inputs.tag }}
        INPUT_WRITE: ${{ inputs.write }}
        INPUT_EXTENDS: ${{ inputs.extends }}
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
          bump) operand=${more:-${INPUT_VERSION:-$INPUT_BUMP}} ;;
          notes) operand=${more:-$INPUT_VERSION} ;;
          restore) operand=${more:-$INPUT_TAG} ;;
          ensure | release)
            operand=${more:-$INPUT_VERSION}
            if [ -n "$INPUT_BUMP_SHA" ]; then args+=(--bump-sha="$INPUT_BUMP_SHA"); fi
            ;;
          repair)
            if is force "$INPUT_FORCE"; then args+=(--force); fi
            read -r -a names <<<"${INPUT_TAG//[$',\r\n']/ }"
            for name in ${names[@]+"${names[@]}"}; do args+=(--tag="$name"); done
            ;;
          audit | surfaces) ;;
          *)
            echo "the input command must be latest, next, ensure, audit, repair, restore, surfaces, bump, notes or release" >&2
            exit 2
            ;;
        esac
        if [ "$command" = surfaces ] && is write "$INPUT_WRITE"; then
          args+=(--write)
        elif [ "$command" != bump ]; then
          branch=$INPUT_BRANCH
          if [ -z "$branch" ] && [ "$command" != latest ] && [[ "${GITHUB_REF:-}" == refs/heads/* ]]; then branch=${GITHUB_REF#refs/heads/}; fi
          args+=(--repo="${LANDFALL_REPO:-$GITHUB_REPOSITORY}" --branch="$branch")
        fi
        landfall-action tag "$command" "${args[@]}" -- ${operand:+"$operand"}
