#!/usr/bin/env bash
# A repository's pre-receive and post-receive hook. Gitea's own starts its whole binary to pass the push on to the
# server, which decides and acts. This passes on the same in a fiftieth of the time. For any answer but 200 it runs
# Gitea's hook after all, so a refusal is in Gitea's words, and a server that speaks otherwise is only slower.
hook=${0##*/}
[[ $GITEA_INTERNAL_PUSH == true ]] && exit

# ask PATH BODY sets reply.
ask() {
	local LC_ALL=C
	exec 3<>"/dev/tcp/127.0.0.1/$GITEATEST_PORT" || return
	printf '%s\r\n' "POST /api/internal/hook/$1 HTTP/1.0" "X-Gitea-Internal-Auth: Bearer $GITEATEST_TOKEN" \
		'Content-Type: application/json' "Content-Length: ${#2}" '' >&3
	printf %s "$2" >&3
	read -r -d '' reply <&3
	[[ $reply == 'HTTP/1.'?' 200 '* ]]
}

while read -r old new ref; do
	updates+="$old $new $ref"$'\n' olds+=",\"$old\"" news+=",\"$new\"" refs+=",\"${ref//\"/\\\"}\""
done
repo=$GITEA_REPO_USER_NAME/$GITEA_REPO_NAME
push="{\"OldCommitIDs\": [${olds#,}], \"NewCommitIDs\": [${news#,}], \"RefFullNames\": [${refs#,}],
	\"UserID\": ${GITEA_PUSHER_ID:-0}, \"UserName\": \"$GITEA_PUSHER_NAME\", \"DeployKeyID\": ${GITEA_DEPLOY_KEY_ID:-0},
	\"ActionPerm\": ${GITEA_ACTION_PERM:-0}, \"ActionsTaskID\": ${GITEA_ACTIONS_TASK_ID:-0},
	\"PullRequestID\": ${GITEA_PR_ID:-0}, \"PushTrigger\": \"$GITEA_PUSH_TRIGGER\",
	\"GitObjectDirectory\": \"$GIT_OBJECT_DIRECTORY\", \"GitQuarantinePath\": \"$GIT_QUARANTINE_PATH\",
	\"GitAlternativeObjectDirectories\": \"$GIT_ALTERNATE_OBJECT_DIRECTORIES\"}"

if ((GIT_PUSH_OPTION_COUNT > 0)) || ! ask "$hook/$repo" "$push"; then
	# A server that fails after a push may have acted on it already, and would close its issues a second time.
	[[ $hook == post-receive && $reply == 'HTTP/1.'?' 5'* ]] && exit
	printf %s "$updates" | "${0%/*}/$hook.d/gitea"
elif [[ $reply == *'"RepoWasEmpty":true'* && $refs == *'"refs/heads/master"'* ]]; then
	ask "set-default-branch/$repo/master" ''
fi
