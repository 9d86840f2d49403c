# shellcheck shell=sh disable=SC2016,SC2046,SC2059,SC2086,SC3028,SC3044,SC3045,SC3047
# Times the sections of a script into timings.json. For bash 4.2+, dash and zsh; MIT licence.
#
#     . buildtrend.sh
#     section_start ID [TITLE] [collapsed]
#     section_end
#     run_section ID TITLE STATE ERROR_TEXT COMMAND...

# Our work is neither traced nor exported. _bt_leave restores the options and returns $1. Callers
# switch -x themselves, since zsh undoes that when a function returns.
_bt_enter() { _bt_options=$-; set +a; }
_bt_leave() {
    case $_bt_options in *a*) set -a ;; esac
    case $_bt_options in *x*) set -x ;; esac
    return "$1"
}
{ _bt_enter; set +x; } 2>/dev/null
_bt_nl='
'

# ---- The record. All this runs in the subshell of _bt_update, so it changes no variable.

# What looks like a credential, as in src/model/credential.c. A doubled `=` skips a harmless value.
_bt_harmless='((on|off|true|false|yes|no|none|null|[0-9]{1,3})[ "]|\$[{(]|\$[A-Z_]+[ "])'
_bt_secret='(token|secret|passw(or)?d|passphrase|credentials?|_pass|_pwd|(api|access|private|secret|license|signing|deploy)[-_]?key)'
_bt_mask="s,(://[^/ :@\"]*:)[^/ \"]+@,\\1***@,g; s,(https?://)[^/ :@\"]+@,\\1***@,gI
    s/=$_bt_harmless/==\\1/gI; s/(--$_bt_secret )[^- ][^ ]*/\\1***/gI
    s/($_bt_secret(:string)?=)((\")[^\" ][^\"]*|(')[^' ][^']*|[^ \"='][^ \"']*)/\\1\\7\\8***/gI
    s/==$_bt_harmless/=\\1/gI; s/\\<(gh[pousr]_|github_pat_|glpat-)[A-Za-z0-9_-]{16,}/***/g"

# Sets $_json to $1 as a JSON string, with credentials masked.
_bt_quote() {
    _json=$1
    case $_json in *[=@]* | *--* | *gh?_* | *glpat-* | *_pat_*)
        _json=$(printf '%s .' "$_json" | sed -E "s/\$/ /; $_bt_mask; s/ \$//; \$s/ \\.\$/./")
        _json=${_json%.} ;;
    esac
    case $_json in *[!\ -~]* | *[\"\\]*)
        _json=$(for _byte in $(printf %s "$_json" | od -An -v -to1); do
            case $_byte in
            0[0-3]*) printf '\\u%04x' "$((0$_byte))" ;;
            042 | 134) printf %b "\\0134\\0$_byte" ;;
            *) printf %b "\\0$_byte" ;;
            esac
        done) ;;
    esac
    _json=\"$_json\"
}

# Prints the names and values after $1, the empty ones only if that is set.
_bt_fields() {
    _always=$1 && shift
    while [ $# -gt 0 ]; do
        [ -z "$_always$2" ] || { _bt_quote "$2" && printf ' "%s": %s,' "$1" "$_json"; }
        shift 2
    done
}

# Sets $_ms from the seconds $1. The decimal mark is the locale's, and not every `date` has %N.
_bt_ms() {
    _ms=${1#*[!0-9]}000
    case $_ms in *[!0-9]*) _ms=000 ;; esac
    _ms=$((${1%%[!0-9]*} * 1000 + 1${_ms%"${_ms#???}"} - 1000))
}

_bt_seconds() {
    _ms=$(($1 < 0 ? 1000 : $1 % 1000 + 1000))
    _seconds=$(($1 < 0 ? 0 : $1 / 1000)).${_ms#1}
}

# Sets $_now, and $_booted: the time of boot by the same clock, which moves when that is set.
_bt_clock() {
    _bt_ms "${EPOCHREALTIME:-$(date +%s.%N)}"
    _now=$_ms _booted=0 _host=-
    read -r _uptime _ </proc/uptime && read -r _host </proc/sys/kernel/hostname || return
    _bt_ms "$_uptime" && _booted=$((_now - _ms))
}

# Prints the web page of a repository's address, without credentials.
_bt_web_url() {
    printf '%s\n' "$1" | sed -En 's,^([^/]*@[^/:]*):,ssh://\1/,; s,://.*@,://,; s,[?#].*,,
        s,^ssh://([^/:]*)(:[0-9]*)?,https://\1,; s,(\.git)?/?$,,; /^https?:/p'
}

# Sets the names of the job, and $_run, which tells its file apart from an earlier job's.
_bt_identify() {
    _sha=${BUILDTREND_SHA:-${CI_COMMIT_SHA:-${GITHUB_SHA:-$(git rev-parse -q --verify HEAD)}}}
    _job=${BUILDTREND_JOB:-${CI_JOB_NAME:-$GITHUB_JOB}}
    _spec=${BUILDTREND_SPEC:-$SPEC}
    _pipeline=${CI_PIPELINE_ID:-$GITHUB_RUN_ID}
    _machine=${BUILDTREND_MACHINE:-$CI_MACHINE}
    # GitHub's own runners have a new host name for each job.
    [ "$RUNNER_ENVIRONMENT" != github-hosted ] || : "${_machine:=github-$RUNNER_OS-$RUNNER_ARCH}"
    : "${_machine:=$(uname -n | tr -d 0-9)}"
    _run_id=${GITHUB_RUN_ID:+$GITHUB_RUN_ID.$GITHUB_RUN_ATTEMPT}
    _run_id=${BUILDTREND_RUN:-${CI_JOB_ID:-${_run_id:-$BUILD_TAG}}}
    _bt_quote "${_run_id:-$_sha/$_machine/$_spec}/$_pipeline/$_job/$BUILDTREND_SHA"
    _run=${_json#?},
}

# Sets $_branch. A fork's branch may be named like one of ours, and then gets the request's number.
_bt_find_branch() {
    _branch=${CI_COMMIT_TAG:+tags/$CI_COMMIT_TAG} _request=${CI_MERGE_REQUEST_IID:+merge-requests/}
    : "${_branch:=${CI_COMMIT_BRANCH:-${CI_COMMIT_REF_NAME:-${GITHUB_REF:-$GITHUB_REF_NAME}}}}"
    : "${_branch:=$(git symbolic-ref -q HEAD)}"
    [ -n "$_request$GITHUB_HEAD_REF" ] || return
    _target=$CI_MERGE_REQUEST_TARGET_BRANCH_NAME$GITHUB_BASE_REF _request=$_request$CI_MERGE_REQUEST_IID
    case $GITHUB_REF in refs/pull/*) _request=${GITHUB_REF%/*} ;; esac
    _branch=${CI_MERGE_REQUEST_SOURCE_BRANCH_NAME:-${GITHUB_HEAD_REF:-$CI_COMMIT_REF_NAME}}
    case $_branch in "" | main | master | "$_default" | "$_target") _branch=${_request:-pull/$_branch} ;; esac
    [ "$CI_MERGE_REQUEST_EVENT_TYPE $_target" != "merge_train $_default" ] || _branch=$_request/train
}

_bt_describe_job() {
    _short='' _title=''
    [ "$_sha" != "$CI_COMMIT_SHA" ] || _short=$CI_COMMIT_SHORT_SHA _title=$CI_COMMIT_TITLE
    _default=$(sed -En 's/.*"default_branch": *"([^"]*)".*/\1/p' "$GITHUB_EVENT_PATH" | tail -n 1)
    _default=${BUILDTREND_DEFAULT_BRANCH:-${CI_DEFAULT_BRANCH:-$_default}}
    : "${_default:=$(git symbolic-ref -q refs/remotes/origin/HEAD | cut -d / -f 4-)}"
    _bt_find_branch
    _branch=${_branch#refs/heads/}
    # The commit object itself, since `git log` hides the parents in a shallow clone.
    _bt_commit() { git cat-file commit "$_sha" | sed -En "$1"; }
    _subject=$(_bt_commit '/^$/{n;p;q;}')
    _page=${GITHUB_REPOSITORY:+${GITHUB_SERVER_URL:-https://github.com}/$GITHUB_REPOSITORY}
    _page=$(_bt_web_url "${CI_PROJECT_URL:-${_page:-$(git config remote.origin.url)}}")
    printf '{"schema": 1, "ts": %s,' "$((_now / 1000))"
    printf %s "$(_bt_commit '/^$/q; s/^committer .* ([0-9]+) [^ ]+$/ "commit_ts": \1,/p')"
    _bt_fields always sha "$_sha" short_sha "${_short:-$(printf %.8s "$_sha")}" machine "$_machine" \
        job "$_job" spec "$_spec" pipeline_id "$_pipeline"
    _bt_fields '' branch "${BUILDTREND_BRANCH:-${_branch#refs/}}" default_branch "$_default" \
        parent_sha "$(_bt_commit '/^$/q; /^parent /{s///p;q;}')" subject "${_subject:-$_title}" \
        url "${CI_JOB_URL:-${GITHUB_RUN_ID:+${_page:+$_page/actions/runs/$GITHUB_RUN_ID}}}" \
        repository_url "$_page" job_id "$CI_JOB_ID" runner "${GITHUB_RUN_ID:+$RUNNER_NAME}"
}

# As in git, the lock is the next version of the file, and renaming it releases it.
_bt_lock() {
    [ ! -L "$_file" ] || _file=$(readlink -f "$_file") || return 1
    [ -f "$_file" ] || [ ! -e "$_file" ] || return 1
    [ -d "${_file%/*}/" ] || mkdir -p "${_file%/*}" || return 1
    _refusals=0 _waits=0 _seen=''
    set -C
    until true >"$_file.lock"; do
        [ -e "$_file.lock" ] || { [ $((_refusals += 1)) -lt 50 ] && continue; } || return 1
        sleep 0.05 || { sleep 1; _waits=$((_waits + 20)); }
        _latest=$(sed 3q "$_file")
        [ "$_latest" = "$_seen" ] || _seen=$_latest _waits=0
        # Nobody has written for seconds, so the holder was killed.
        [ $((_waits += 1)) -lt 60 ] || { rm -f "$_file.lock" && _waits=0; } || return 1
    done
}

_bt_new_notes() { _clock_host=\"$_host _clock_booted=$_booted _count=0 _events=0 _pid=0; }

# Reads the first three lines of a record: the job, our state, and the outcome with more of ours.
_bt_parse() {
    read -r _header && read -r _key _began _updated _running _outcome _scripts _recorded_run &&
        read -r _ _clock_host _clock_booted _count _events _pid _ && [ "$_key" = '"recorder":' ] || return
    _began=${_began#?}
    case $_clock_host in \"*) ;; *) _bt_new_notes ;; esac
    case $_began$_updated$_running$_outcome$_clock_booted$_count$_events in *[!0-9-]*) return 1 ;; esac
}

# Whether a script or step ($1) that begins now belongs to the record that was parsed.
_bt_belongs() {
    _recent=$((_now - _updated < 3600000))
    if [ "$_recorded_run" = "$_run" ]; then
        # With no job id, a second script or a long pause means another run.
        [ -z "$_run_id" ] || return 0
        [ $((_running + _recent)) = 0 ] || [ "$1$_scripts" = script1 ] || return 0
    fi
    # A process with no job id may have been started by this one, with an empty environment.
    [ -z "$_run_id$_job" ] || return 1
    case $_header in *' "job": "",'*) _named=0 ;; *) _named=1 ;; esac
    _alive=$_named
    [ "$_clock_host" != "\"$_host" ] || { [ -d "/proc/$_pid" ] && _alive=1; } || _alive=0
    [ $((_running * _alive + _named * _recent)) != 0 ] && _bt_nested=orphan
}

# Takes the record from the file if another process wrote last, else from this shell's copy, which
# also replaces a file that the build has deleted.
_bt_load() {
    [ -n "$_bt_top$_bt_nested" ] || _bt_identify
    if [ -f "$_file" ] && _bt_parse <"$_file" && [ "${_bt_run:-$_recorded_run}" = "$_recorded_run" ] &&
        { [ -n "$_bt_top$_bt_nested" ] || _bt_belongs "$2"; }; then
        [ "$_updated $_events" != "$_bt_seen" ] || [ -n "$_bt_finished" ] || return
        # An EXIT trap may still end a section that was left.
        _reread=_bt_ended _mine="\\,^  {\"left\": \"$_inner\","
        _bt_open=$(sed -n "s/,\$//; ${_mine}p; /^  {\"open\"/p" "$_file")
        _bt_ended=$(sed -n "${_mine}d; /^  {\"open\"/d; /^  {/s/,*\$/,/p" "$_file")
        _bt_ended=${_bt_ended%,}
    elif ! _bt_parse <<END
$_bt_top
END
    then
        [ -z "$_bt_nested" ] || _bt_identify
        _header=$(_bt_describe_job) _began=$_now _running=0 _outcome=0 _scripts=0 _recorded_run=$_run
        _bt_new_notes
    fi
}

# Brings open sections up to now. The one whose id is $1 ends; those inside it are left. An id is
# the path of the processes and sections around it. Sets $_bt_added and $_open.
_bt_advance() {
    _ended='' _open='' _last='' IFS=$_bt_nl
    for _line in $_bt_open; do
        _id=${_line#*: \"} && _id=${_id%%\"*}
        _line=${_line#*, } && _line=${_line%, \"seconds\": *}
        _bt_ms "${_line##* }"
        _bt_seconds $((_now - _began - _ms))
        _line="$_line, \"seconds\": $_seconds"
        case $_id in
        "$1") _last=",$_bt_nl  {$_line}" ;;
        "${1:-none}"/*) _ended="$_ended,$_bt_nl  {\"left\": \"$_id\", $_line, \"incomplete\": true}" ;;
        *) _open="$_open,$_bt_nl  {\"open\": \"$_id\", $_line, \"incomplete\": true}" ;;
        esac
    done
    _bt_added=$_ended$_last IFS=" $_bt_nl"
    [ -n "${_bt_ended:+1}" ] || _bt_added=${_bt_added#,?}
}

# Sets $_bt_marker to the forge's line for the start or end ($1) of the section $2 at depth $3,
# titled $4. GitHub's groups do not nest.
_bt_mark() {
    case ${GITLAB_CI:+GitLab}:${GITHUB_ACTIONS:+GitHub}:$1:$3 in
    GitLab:*) _bt_marker="\\033[0Ksection_$1:$((_now / 1000)):$2\\r\\033[0K" ;;
    :GitHub:start:0) _bt_marker=::group:: ;;
    :GitHub:start:*) _bt_marker='> ' ;;
    :GitHub:end:0) _bt_marker=::endgroup:: ;;
    *) return ;;
    esac
    case $4 in *[!\ -~]*) _text=$(printf %s "$4" | tr '\001-\037' '[ *]') ;; *) _text=$4 ;; esac
    _bt_marker=$_bt_marker%s\\n _bt_title=$_text
}

# Prints code that gives the variables $@ their values in the calling shell.
_bt_pass_back() {
    for _name; do
        eval "_value=\$$_name"
        case $_value in *\'*) _value=$(printf %s "$_value" | sed "s/'/'\\\\''/g") ;; esac
        printf "%s='%s'\\n" "$_name" "$_value"
    done
}

# Applies the event begin script|step, start ID TITLE STATE, end, or finish STATUS. $_bt_stack has
# a line (id, depth, marker, title) for each open section, innermost first, then one for this process.
_bt_apply() {
    case $1:$_bt_nested in
    begin:) _running=$((_running + 1)) _pid=$_bt_owner && [ "$2" = script ] && _scripts=1 ;;
    begin:orphan)
        [ -n "$_open" ] || return
        _title=${_open#*\"name\": } _depth=${_open#*\"depth\": } _id=${_open#*: \"}
        _bt_root=${_id%%\"*}/p$_bt_owner
        _bt_stack="$_bt_root $((${_depth%%,*} + 1)) - ${_title%%, \"depth\": *}"
        ;;
    start:*)
        case $4 in collapsed | true) _collapsed=true ;; *) _collapsed=false ;; esac
        _count=$((_count + 1)) _marker=${GITLAB_CI:+${2:-section}}
        case $_marker in *[!A-Za-z0-9_.-]*) _marker=$(printf %s "$2" | tr -c 'A-Za-z0-9_.-' '[_*]') ;; esac
        _bt_quote "$3"
        _bt_seconds $((_now - _began))
        _open=",$_bt_nl  {\"open\": \"$_inner/$_count\", \"name\": $_json, \"depth\": $_depth, \
\"parent\": $_title, \"start\": $_seconds, \"seconds\": 0, \"incomplete\": true}$_open"
        _bt_stack="$_inner/$_count $((_depth + 1)) ${_marker}_$_count $_json$_bt_nl$_bt_stack"
        _bt_mark start "${_marker}_${_count}[collapsed=$_collapsed]" "$_depth" "$3"
        ;;
    end:*) _bt_stack=${_bt_stack#*"$_bt_nl"} && _bt_mark end "$_marker" $((_depth - 1)) ;;
    finish:)
        [ -n "$_bt_finished" ] || _running=$((_running > 0 ? _running - 1 : 0))
        [ "$_outcome" != "${_bt_finished:-0}" ] || _outcome=$2
        ;;
    esac
}

_bt_write() {
    _bt_seconds $((_now - _began))
    case $_running:$_bt_unseen in
    0:*) _result="\"exit_code\": $_outcome, \"total_seconds\": $_seconds" ;;
    *:) _result="\"exit_code\": null, \"incomplete\": true, \"total_seconds\": $_seconds" ;;
    *) _result='"incomplete": true' ;;
    esac
    _bt_open=${_open#,?} _bt_run=$_recorded_run _bt_seen="$_now $((_events += 1))" _bt_top="$_header
 \"recorder\": \"$_began $_now $_running $_outcome $_scripts $_recorded_run
 \"notes\": $_clock_host $_clock_booted $_count $_events $_pid \", $_result, \"sections\": ["
    [ -n "${_bt_ended:+1}$_bt_added" ] || _open=$_bt_open
    $_locked || return
    printf %s "$_bt_top$_bt_nl" "$_bt_ended" "$_bt_added$_open$_bt_nl ]}$_bt_nl" >|"$_file.lock" &&
        mv -f "$_file.lock" "$_file" || ! rm -f "$_file.lock"
}

_bt_update() {
    [ -z "${ZSH_VERSION-}" ] || emulate -R sh
    set +eu -f
    unset -f cut date echo git mkdir mv od printf readlink rm sed sleep tail tr uname
    command trap '' HUP INT TERM PIPE
    [ -z "$BASH_VERSION" ] || command trap - ERR DEBUG RETURN
    export LC_ALL=C
    IFS=" $_bt_nl" _file=$BUILDTREND_TIMINGS PATH=$PATH:/usr/bin:/bin _reread='' _bt_marker=''
    set -- "$1" "$2" "$3" "$4" ${_bt_stack%%"$_bt_nl"*}
    _inner=$5 _depth=$6 _marker=$7 _title=${_bt_stack%%"$_bt_nl"*} && _title=${_title#* * * }
    _bt_lock && _locked=true || _locked=false
    _bt_clock
    _bt_load "$@"
    _moved=$((_booted - _clock_booted))
    [ "$_clock_host" != "\"$_host" ] || [ "${_moved#-}" -le 1000 ] ||
        _began=$((_began + _moved)) _clock_booted=$_booted
    case $1 in end) _bt_advance "$_inner" ;; finish) _bt_advance "$_bt_root" ;; *) _bt_advance ;; esac
    _bt_apply "$@"
    _bt_write || [ "$_file" = /dev/null ] || : "${_bt_unwritten:=new}"
    _bt_pass_back _bt_top _bt_open _bt_added $_reread _bt_run _bt_seen _bt_stack _bt_root \
        _bt_nested _bt_marker _bt_title _bt_unwritten
}

_bt_event() {
    { _bt_reply=$(_bt_update "$@" </dev/null); } >/dev/null 2>&1 && eval "$_bt_reply" || return
    [ -z "$_bt_added" ] || _bt_ended=$_bt_ended$_bt_added
    # Output that the script has sent to a file or a pipe of its own must stay as it is.
    [ -z "$_bt_marker" ] || if _bt_is_owner; { [ -f /dev/stdout ] && [ ! -f /dev/stderr ]; } ||
        [ "$(command -p readlink "/proc/$_bt_self/fd/1")" != "$_bt_log" ]; then
        (printf "$_bt_marker" "$_bt_title" >&2)
    else (printf "$_bt_marker" "$_bt_title") 2>/dev/null; fi
    [ "$_bt_unwritten" != new ] ||
        printf 'buildtrend: cannot write %s; continuing without it\n' "$BUILDTREND_TIMINGS" >&2
    _bt_unwritten=${_bt_unwritten:+told}
    export BUILDTREND_TIMINGS BUILDTREND_PARENT="$BUILDTREND_TIMINGS$_bt_nl${_bt_stack%%"$_bt_nl"*}"
}

# Begins a script or step ($1) in the process $2.
_bt_begin() {
    _bt_top='' _bt_ended='' _bt_open='' _bt_run='' _bt_seen=0 _bt_unwritten='' _bt_finished=''
    _bt_owner=$2 _bt_nested='' _bt_stack='job 0 - ""' _bt_log=$(command -p readlink "/proc/$2/fd/1")
    case ${BUILDTREND_PARENT-} in
    "${BUILDTREND_TIMINGS-}$_bt_nl"*) _bt_nested=1 _bt_stack=${BUILDTREND_PARENT##*"$_bt_nl"} ;;
    esac
    case ${BUILDTREND_TIMINGS:=timings.json} in [!/]*) BUILDTREND_TIMINGS=$PWD/$BUILDTREND_TIMINGS ;; esac
    _bt_root=${_bt_stack%% *}/p$2
    _bt_stack="$_bt_root ${_bt_stack#* }"
    _bt_event begin "$1"
}

# ---- Detecting the script's end, without disturbing its own traps

# Sets $_bt_self: unlike $$, it differs in a subshell.
_bt_is_owner() {
    _bt_self=${BASHPID-}
    [ -n "$_bt_self" ] || { IFS=' ' read -r _bt_self _bt_reply </proc/self/stat; } 2>/dev/null ||
        _bt_self=$(exec /bin/sh -c 'echo "$PPID"')
    [ "$_bt_self" = "${_bt_owner-}" ]
}

# The script is about to end with the status $1; returns $2. Under `set -e` its EXIT trap may yet
# turn a success into a failure, so that is recorded only if $3 says that the trap is over.
_bt_ending() {
    { _bt_enter; set +x; } 2>/dev/null
    if _bt_is_owner; then
        while [ "$_bt_level" -gt "$_bt_first_level" ]; do _bt_end_run "$1"; done
        case $1:$-:${3-}$_bt_unseen in 0:*e*: | -* | "$_bt_finished":*) ;; *)
            [ -z "$_bt_root" ] || _bt_event finish "$(($1 % 256))" || :
            _bt_finished=$(($1 % 256)) ;;
        esac
    fi
    { _bt_leave "$2"; } 2>/dev/null
}

# Runs before the script's own EXIT trap.
_bt_on_exit() {
    [ -z "$_bt_exit_status" ] || return "$1"
    { _bt_exit_status=$1 && eval "$_bt_watch_exit"; } 2>/dev/null
    _bt_ending "$1" "$1"
}

# Runs before `exit $2`, which in an EXIT trap changes the status. Returns $1.
_bt_before_exit() {
    set -- "$1" "${2:-${_bt_exit_status:-$1}}"
    case $2 in *[!0-9]* | 0?*) return "$1" ;; esac
    _bt_ending "$2" "$1" "$_bt_exit_status${ZSH_VERSION-}"
}

_bt_exit() { _bt_before_exit "$?" "$@" && :; \exit "$@"; }

# Raises the signal $1, to end the script as it would have without us.
_bt_on_signal() {
    _bt_status=129
    until [ "$(kill -l "$_bt_status")" = "$1" ] || [ "$((_bt_status += 1))" = 160 ]; do :; done
    _bt_level=0 _bt_exit_status=$_bt_status
    _bt_ending "$_bt_status" 0
    _bt_builtin_trap - "$1"
    kill -s "$1" "$_bt_self"
    exit "$_bt_status" # reached by process 1, which its own signals do not end
}

# Takes one line of the listing of traps.
_bt_note_trap() {
    _bt_trapped="$_bt_trapped ${3#SIG} "
    case $3 in "$_bt_last_trap" | "Z$_bt_last_trap") _bt_action=$2 ;; esac
}

# Puts our hooks around the script's last trap, and takes the fatal signals that it leaves alone.
_bt_arm() {
    [ -z "$_bt_exit_status" ] && _bt_is_owner || return 0
    if [ -n "${BASH_VERSION-}" ]; then
        # Until it changes one, a subshell lists its parent's traps.
        [ "$_bt_self" = "$$" ] || _bt_builtin_trap - URG
        _bt_listing=$(_bt_builtin_trap)
    else # a subshell would list none
        _bt_scratch=$(command -p mktemp 2>/dev/null) || _bt_scratch=$BUILDTREND_TIMINGS.$$
        { _bt_builtin_trap >|"$_bt_scratch"; } 2>/dev/null || return 0
        _bt_listing=$(command -p cat "$_bt_scratch" && command -p rm -f "$_bt_scratch")
    fi
    _bt_trapped='' _bt_action=''
    _bt_read_listing
    [ "${_bt_action#"$_bt_before"}" != "$_bt_action" ] ||
        _bt_builtin_trap -- "$_bt_before$_bt_nl$_bt_action$_bt_nl$_bt_after" "$_bt_last_trap"
    case $-:$_bt_root in *i*:* | *:) return 0 ;; esac
    for _bt_signal in HUP INT TERM PIPE ALRM USR1 USR2 XCPU; do
        case $_bt_trapped in *" $_bt_signal "*) continue ;; esac
        _bt_builtin_trap "{ _bt_on_signal $_bt_signal; } 2>/dev/null" "$_bt_signal"
    done
}

# Replaces `trap`, so that a later trap of the script's does not remove our hooks.
_bt_trap() {
    [ -z "${_bt_reading-}" ] || { _bt_note_trap "$@"; return; }
    _bt_builtin_trap "$@" || return 1
    { _bt_enter; set +x; } 2>/dev/null
    _bt_arm || :
    { _bt_leave 0; } 2>/dev/null
}

_bt_install() {
    _bt_level=0 _bt_first_level=0 _bt_exit_status='' _bt_watch_exit='' _bt_last_trap=EXIT
    _bt_before='_bt_on_exit "$?" && :' _bt_after='_bt_ending "$_bt_exit_status" 0 over'
    _bt_unseen='/^[^#"\x27]*\<(exec +[^-<>{0-9 ]|(builtin|command) trap )/p'
    _bt_builtin_trap() { command trap "$@"; }
    _bt_read_listing() { _bt_reading=1 && eval "$_bt_listing"; _bt_reading=''; }
    if [ -n "${ZSH_VERSION-}" ]; then
        # zsh has a hook of its own, which only an exit by `set -e` skips.
        _bt_last_trap=ERR _bt_before='_bt_on_error "$?" && :' _bt_after=''
        _bt_unseen=$_bt_unseen';/^[^#]*\<trap .*(EXIT|ERR)/p'
        eval '
        zmodload zsh/datetime
        _bt_builtin_trap() { setopt localoptions nolocaltraps; builtin trap "$@"; }
        _bt_on_error() { [[ -o errexit ]] || return "$1"; _bt_ending "$1" "$1"; }
        _bt_on_zshexit() { _bt_status=$?; [[ -n $_bt_finished ]] || _bt_ending $_bt_status 0 over; }
        _bt_read_listing() {
            trap() { _bt_note_trap "$@"; } && eval "$_bt_listing" && unfunction trap
            _bt_trapped+=" ${(j: :)${(@)${(@k)functions[(I)TRAP*]}#TRAP}} "
            (( ! $+functions[TRAPERR] && ! $+functions[TRAPZERR] )) || _bt_action=$_bt_before
        }
        exit() { _bt_before_exit "$?" "$@" && :; builtin exit "$@"; }
        zshexit_functions+=(_bt_on_zshexit)'
    elif [ -n "${BASH_VERSION-}" ] && eval '[[ ! -o posix ]]'; then
        _bt_watch_exit='exit() { _bt_before_exit "$?" "$@" && :; builtin exit "$@"; }'
        # Inside a function, a new RETURN trap would fire at once, and a removed ERR trap come back.
        eval '
        _bt_builtin_trap() { builtin trap "$@"; }
        trap() {
            { local _bt_name - && set +x || :; } 2>/dev/null
            if [[ -n ${_bt_reading-} || ${1-} == -[!p-]* ]]; then _bt_trap "$@"; return; fi
            if [[ ${1--p} == -p ]]; then # lists the traps without ours
                _bt_name=$(builtin trap "$@") && _bt_name=${_bt_name//"$_bt_before$_bt_nl"} || return
                command -p grep -Ev "^$|_bt_on_signal|^trap -- .. EXIT$" <<<"${_bt_name//"$_bt_nl$_bt_after"}" || :
                return
            fi
            [[ $1 != -- ]] || shift
            [[ $# != 1 ]] || set -- - "$1"
            for _bt_name in "${@:2}"; do
                case ${_bt_name^^}:$1 in
                ERR:- | DEBUG:- | RETURN:-) builtin trap "" "$_bt_name" ;;
                RETURN:*) builtin trap "builtin trap -- $(printf %q "$1") RETURN" RETURN ;;
                *) _bt_trap -- "$1" "$_bt_name" || return 1 ;;
                esac
            done
        }'
    else
        alias trap=_bt_trap exit=_bt_exit
        # These do not reach a function that was defined before this file was read.
        _bt_unseen=$_bt_unseen';/^\s*(\.|eval) /,$!{/^[^#"\x27]*\s(exit|trap)\>/p}'
    fi
    # Some ways to end bypass these hooks. If the script has one, a missing status is no failure.
    _bt_unseen=$(command -p sed -Ens "$_bt_unseen" "${ZSH_ARGZERO:-$0}" "/proc/$$/cmdline" 2>/dev/null)
    _bt_begin script "$_bt_self"
    _bt_arm
}

# ---- What scripts call

# A trap that bypassed our `trap` is noticed here. Looking is too slow for thousands of sections.
_bt_step() {
    _bt_event "$@"
    if [ "${_bt_seen#* }" -le 200 ] || [ -n "$_bt_unseen" ] || [ -z "$_bt_root" ]; then _bt_arm; fi
}

# Ends the section of the innermost run_section, whatever its command left open. $1 is the status.
_bt_end_run() {
    eval "_bt_stack=\$_bt_stack_$_bt_level _bt_text=\$_bt_text_$_bt_level"
    _bt_level=$((_bt_level - 1))
    _bt_step end || :
    [ "$1" = 0 ] || [ -z "$_bt_text" ] || printf '%s\n' "$_bt_text" >&2 || :
}

section_start() {
    { _bt_enter; set +x; } 2>/dev/null
    _bt_step start "${1-}" "${2:-${1:-section}}" "${3-}" || :
    { _bt_leave 0; } 2>/dev/null
}

section_end() {
    { _bt_enter; set +x; } 2>/dev/null
    case $_bt_stack in
    *"$_bt_nl"*) _bt_step end || :; { _bt_leave 0; } 2>/dev/null ;;
    *) echo 'buildtrend: section_end: no section is open' >&2; { _bt_leave 1; } 2>/dev/null ;;
    esac
}

run_section() {
    { _bt_enter; set +x; } 2>/dev/null
    [ $# -ge 5 ] || { echo 'usage: run_section ID TITLE STATE ERROR_TEXT COMMAND...' >&2; exit 2; }
    # `set -e` may end a subshell within the command, so that needs a hook of its own.
    _bt_is_owner || _bt_owner=$_bt_self _bt_first_level=$_bt_level _bt_root='' _bt_exit_status=''
    _bt_step start "${1-}" "${2:-${1:-section}}" "${3-}" || :
    _bt_level=$((_bt_level + 1))
    eval "_bt_stack_$_bt_level=\$_bt_stack _bt_text_$_bt_level=\$4"
    shift 4
    # A list would switch `set -e` off within a function. For a program it keeps the status, which
    # `set -e` turns into 1 within the `eval` of some GitLab runners.
    { [ -n "${BASH_VERSION-}" ] && type -P "$1" && ! typeset -F "$1" && ! shopt -qo errtrace; } \
        >/dev/null 2>&1 && _bt_program=1 || _bt_program=''
    { _bt_leave 0 && case $_bt_options in *x*) set -x ;; esac; } 2>/dev/null
    case $_bt_program in '') "$@" ;; *) "$@" && : ;; esac
    { set -- "$?"; _bt_enter; set +x; } 2>/dev/null
    _bt_end_run "$1"
    { _bt_leave 0; } 2>/dev/null
    [ "$1" = 0 ] || exit "$1"
}

# `buildtrend section` sets _bt_library and drives the events itself.
[ -n "${_bt_library-}" ] || _bt_is_owner || _bt_install || :
{ _bt_leave 0 && case $_bt_options in *x*) set -x ;; esac; } 2>/dev/null
