# shellcheck shell=sh disable=SC2016,SC2046,SC2086,SC3028,SC3047
# Times the sections of a script into timings.json. For bash 4.2+, dash and zsh; MIT licence.
#
#     . buildtrend.sh
#     section_start ID [TITLE] [collapsed]
#     section_end
#     run_section ID TITLE STATE ERROR_TEXT COMMAND...
#
# The file is the only state that processes share. It holds one item a line, so that a shell can
# read it back: the job, the recorder's state, the outcome, and then each section.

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

# ---- Values. These run in the subshell of _bt_update, so their variables are private.

# Prints $1 as the inside of a JSON string. Readers replace bytes that are not UTF-8.
_bt_escape() {
    case $1 in *[!\ -~]* | *[\"\\]*) ;; *) printf %s "$1"; return ;; esac
    set -- $(printf %s "$1" | od -An -v -to1)
    for byte; do
        case $byte in
        0[0-3]*) printf '\\u%04x' "$((0$byte))" ;;
        042 | 134) printf %b "\\0134\\0$byte" ;;
        *) printf %b "\\0$byte" ;;
        esac
    done
}

_bt_field() { printf ' "%s": "' "$1"; _bt_escape "$2"; printf '",'; }
_bt_optional() { [ -z "$2" ] || _bt_field "$@"; }

# Sets $now in milliseconds. The decimal mark is the locale's, and not every `date` has %N.
_bt_clock() {
    [ -z "$ZSH_VERSION" ] || zmodload zsh/datetime
    now=${EPOCHREALTIME:-$(date +%s.%N)}
    fraction=${now#*[!0-9]}000
    case $fraction in *[!0-9]*) fraction=000 ;; esac
    now=${now%%[!0-9]*}${fraction%"${fraction#???}"}
}

# Sets $seconds from milliseconds. A clock that was set back gives 0.
_bt_seconds() {
    seconds=$(($1 < 0 ? 0 : $1))
    fraction=$((seconds % 1000 + 1000))
    seconds=$((seconds / 1000)).${fraction#1}
}

# Prints the web page of a repository's address, without credentials.
_bt_web_url() {
    case $1 in
    http://* | https://*) scheme=${1%%:*} address=${1#*://} ;;
    ssh://*) scheme=https address=${1#*://} ;;
    *://*) return ;;
    *@*:*) scheme=https address=${1%%:*}/${1#*:} ;;
    *) return ;;
    esac
    address=${address##*@}
    address=${address%%[?#]*}
    address=${address%/}
    case $1 in ssh://*) host=${address%%/*} && address=${host%:*}/${address#*/} ;; esac
    printf %s "$scheme://${address%.git}"
}

# Sets the names of the job, and $run, which tells its file from one that an earlier job left.
_bt_identify() {
    sha=${BUILDTREND_SHA:-${CI_COMMIT_SHA:-${GITHUB_SHA:-$(git rev-parse -q --verify HEAD)}}}
    job=${BUILDTREND_JOB:-${CI_JOB_NAME:-$GITHUB_JOB}}
    spec=${BUILDTREND_SPEC:-$SPEC}
    pipeline=${CI_PIPELINE_ID:-$GITHUB_RUN_ID}
    machine=${BUILDTREND_MACHINE:-$CI_MACHINE}
    # GitHub's own runners have a new host name for each job.
    [ "$RUNNER_ENVIRONMENT" != github-hosted ] || : "${machine:=github-$RUNNER_OS-$RUNNER_ARCH}"
    : "${machine:=$(uname -n | tr -d 0-9)}"
    run_id=${GITHUB_RUN_ID:+$GITHUB_RUN_ID.$GITHUB_RUN_ATTEMPT}
    run_id=${BUILDTREND_RUN:-${CI_JOB_ID:-${run_id:-$BUILD_TAG}}}
    run=$(_bt_escape "${run_id:-$sha/$machine/$spec}/$pipeline/$job/$BUILDTREND_SHA")
}

_bt_describe_branch() {
    default=${BUILDTREND_DEFAULT_BRANCH:-$CI_DEFAULT_BRANCH}
    if [ -z "$default" ] && [ -f "$GITHUB_EVENT_PATH" ]; then
        default=$(sed -n 's/.*"default_branch": *"\([^"]*\)".*/\1/p' "$GITHUB_EVENT_PATH")
        default=${default##*"$_bt_nl"}
    fi
    [ -n "$default" ] || default=$(git symbolic-ref -q refs/remotes/origin/HEAD)
    default=${default#refs/remotes/origin/}
    if [ "$CI_MERGE_REQUEST_EVENT_TYPE $CI_MERGE_REQUEST_TARGET_BRANCH_NAME" = "merge_train $default" ]; then
        branch=merge-requests/$CI_MERGE_REQUEST_IID/train
    elif [ -n "$CI_MERGE_REQUEST_IID$GITHUB_HEAD_REF" ]; then
        branch=${CI_MERGE_REQUEST_SOURCE_BRANCH_NAME:-${GITHUB_HEAD_REF:-$CI_COMMIT_REF_NAME}}
        # A fork's branch may be named like one of ours.
        case $branch in
        "" | main | master | "$default" | "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME$GITHUB_BASE_REF")
            branch=${CI_MERGE_REQUEST_IID:+merge-requests/$CI_MERGE_REQUEST_IID}
            case $GITHUB_REF in refs/pull/*) branch=${GITHUB_REF%/*} ;; esac
            : "${branch:=pull/$GITHUB_HEAD_REF}"
            ;;
        esac
    else
        branch=${CI_COMMIT_TAG:+tags/$CI_COMMIT_TAG}
        : "${branch:=${CI_COMMIT_BRANCH:-${CI_COMMIT_REF_NAME:-${GITHUB_REF:-$GITHUB_REF_NAME}}}}"
        : "${branch:=$(git symbolic-ref -q HEAD)}"
    fi
    branch=${branch#refs/heads/}
    _bt_optional branch "${BUILDTREND_BRANCH:-${branch#refs/}}"
    _bt_optional default_branch "$default"
}

# Reads the commit object itself, since `git log` hides the parents in a shallow clone.
_bt_describe_commit() {
    subject='' parent=''
    [ "$sha" != "$CI_COMMIT_SHA" ] || subject=$CI_COMMIT_TITLE
    git cat-file commit "$sha" | {
        while IFS= read -r line && [ -n "$line" ]; do
            case $line in
            parent\ *) : "${parent:=${line#* }}" ;;
            committer\ *) line=${line% *} && printf ' "commit_ts": %d,' "${line##* }" ;;
            esac
        done
        read -r line
        _bt_optional parent_sha "$parent"
        _bt_optional subject "${line:-$subject}"
    }
}

_bt_describe_job() {
    printf '{"schema": 1,'
    _bt_field sha "$sha"
    short=$(printf %.8s "$sha")
    [ "$sha" != "$CI_COMMIT_SHA" ] || short=${CI_COMMIT_SHORT_SHA:-$short}
    _bt_field short_sha "$short"
    printf ' "ts": %s,' "$((now / 1000))"
    _bt_field machine "$machine"
    _bt_field job "$job"
    _bt_field spec "$spec"
    _bt_field pipeline_id "$pipeline"
    _bt_describe_branch
    _bt_describe_commit
    page=${GITHUB_REPOSITORY:+${GITHUB_SERVER_URL:-https://github.com}/$GITHUB_REPOSITORY}
    page=$(_bt_web_url "${CI_PROJECT_URL:-${page:-$(git config remote.origin.url)}}")
    _bt_optional url "${CI_JOB_URL:-${GITHUB_RUN_ID:+${page:+$page/actions/runs/$GITHUB_RUN_ID}}}"
    _bt_optional repository_url "$page"
    _bt_optional job_id "$CI_JOB_ID"
    _bt_optional runner "${GITHUB_RUN_ID:+$RUNNER_NAME}"
}

# ---- The file

# As in git, the lock is the next version of the file, and renaming it releases it.
_bt_lock() {
    [ ! -L "$file" ] || file=$(readlink -f "$file") || return 1
    [ -f "$file" ] || [ ! -e "$file" ] || return 1
    [ -d "${file%/*}/" ] || mkdir -p "${file%/*}" || return 1
    refusals=0 waits=0 seen=''
    set -C
    until true >"$file.lock"; do
        if [ ! -e "$file.lock" ]; then
            [ $((refusals += 1)) -lt 50 ] || return 1
            continue
        fi
        sleep 0.05 || { sleep 1; waits=$((waits + 20)); }
        latest=$(cat "$file")
        [ "$latest" = "$seen" ] || seen=$latest waits=0
        # Nobody has written for seconds, so the holder was killed.
        [ $((waits += 1)) -lt 60 ] || { rm -f "$file.lock" && waits=0; } || return 1
    done
}

# Splits the record $1 into $header, the recorder's state and $sections. Fails if it is not ours.
_bt_parse() {
    IFS=$_bt_nl
    set -- $1
    IFS=" $_bt_nl"
    case $2 in ' "recorder": "'*) [ $# -ge 4 ] || return 1 ;; *) return 1 ;; esac
    header=$1 state=${2#*: \"}
    shift 3
    IFS=$_bt_nl && sections="$*" && IFS=" $_bt_nl"
    set -- $state
    began=$1 updated=$2 running=$3 outcome=$4 scripts=$5 recorded_run=${state#* * * * * }
}

# Whether a script or step ($1) that begins now belongs to the job whose record was parsed.
_bt_same_job() {
    [ "$recorded_run" = "$run\"," ] || return 1
    [ -z "$run_id" ] || return 0
    # With no id to go by, a second script or a long pause means another run.
    [ "$1" = step ] || [ "$scripts" = 0 ] || return 1
    [ "$running" -gt 0 ] || [ $((now - updated)) -lt 3600000 ]
}

_bt_load() {
    stored=''
    [ ! -f "$file" ] || stored=$(cat "$file")
    if [ "$1" = begin ] && [ -z "$_bt_nested" ]; then
        _bt_identify
        _bt_parse "$stored" && _bt_same_job "$2" && return
    else
        # Our copy stands in for a file that the build has cleaned away.
        { _bt_parse "$stored" || _bt_parse "$_bt_record"; } && return
        _bt_identify
    fi
    header=$(_bt_describe_job) sections=''
    began=$now running=0 outcome=0 scripts=0 recorded_run="$run\","
}

# Brings unfinished sections up to now. The one whose id is $1 ends; those inside it are left.
# An id is the path of the processes and sections around it. Sets $ended, $open and $count.
_bt_advance() {
    ended='' open='' left='' last='' count=0 unfinished='"incomplete": true},'$_bt_nl
    IFS=$_bt_nl
    for line in $sections; do
        line=${line%,}
        case $line in
        ' ]}') continue ;;
        '  {"open": '* | '  {"left": "'"$1"\"*)
            id=${line#*: \"} && id=${id%%\"*}
            line=${line#*, } && line=${line%, \"seconds\": *}
            start=${line##* }
            _bt_seconds $((now - began - ${start%.*} * 1000 - 1${start#*.} + 1000))
            line="$line, \"seconds\": $seconds"
            case $id in
            "$1") last="  {$line},$_bt_nl" ;;
            "${1:-none}"/*) left="$left  {\"left\": \"$id\", $line, $unfinished" ;;
            *) open="$open  {\"open\": \"$id\", $line, $unfinished" ;;
            esac
            ;;
        *) ended="$ended$line,$_bt_nl" ;;
        esac
        count=$((count + 1))
    done
    ended=$ended$left$last IFS=" $_bt_nl"
}

_bt_render() {
    _bt_seconds $((now - began))
    result=$outcome
    [ "$running" -eq 0 ] || result='null, "incomplete": true'
    sections=$ended$open
    printf '%s\n' "$header" \
        " \"recorder\": \"$began $now $running $outcome $scripts $recorded_run" \
        " \"exit_code\": $result, \"total_seconds\": $seconds, \"sections\": [" \
        "${sections%,"$_bt_nl"}" ' ]}'
}

# Prints the forge's marker for the start or end ($1) of the section $2 at depth $3.
_bt_marker() {
    if [ -n "$GITLAB_CI" ]; then
        printf '\033[0Ksection_%s:%s:%s\r\033[0K' "$1" $((now / 1000)) "$2${5:+[collapsed=$5]}"
    elif [ -z "$GITHUB_ACTIONS" ]; then
        return
    elif [ "$3" -eq 0 ]; then # GitHub's groups do not nest
        if [ "$1" = start ]; then printf ::group::; else printf ::endgroup::; fi
    elif [ "$1" = start ]; then
        printf '> '
    else
        return
    fi
    printf %s "$4" | tr '\001-\037' '[ *]'
    echo
}

# Applies an event: begin script|step, start ID TITLE STATE, end, or finish|amend STATUS. Prints
# a line that describes the innermost section (id, depth, marker, title), and then the new record.
_bt_update() {
    [ -z "${ZSH_VERSION-}" ] || emulate -R sh
    set +eu -f
    command trap '' HUP INT TERM PIPE
    [ -z "$BASH_VERSION" ] || command trap - ERR DEBUG RETURN
    export LC_ALL=C
    IFS=" $_bt_nl" file=$BUILDTREND_TIMINGS
    PATH=$PATH:/usr/bin:/bin
    _bt_clock
    locked=true
    _bt_lock || locked=false
    _bt_load "$@"
    read -r inner depth marker title <<END
${_bt_stack%%"$_bt_nl"*}
END
    case $1 in
    begin)
        _bt_advance
        [ -n "$_bt_nested" ] || running=$((running + 1))
        [ "$2" = step ] || [ -n "$_bt_nested" ] || scripts=1
        ;;
    start)
        _bt_advance
        case $4 in collapsed | true) collapsed=true ;; *) collapsed=false ;; esac
        marker=${GITLAB_CI:+$(printf %s "${2:-section}" | tr -c 'A-Za-z0-9_.-' '[_*]')}
        marker=${marker}_$((count + 1)) inner=$inner/$((count + 1))
        parent=$title title=\"$(_bt_escape "$3")\"
        _bt_seconds $((now - began))
        open="  {\"open\": \"$inner\", \"name\": $title, \"depth\": $depth, \"parent\": $parent, \
\"start\": $seconds, \"seconds\": 0, $unfinished$open"
        ;;
    end) _bt_advance "$inner" ;;
    finish)
        _bt_advance "$_bt_root"
        [ -n "$_bt_nested" ] || running=$((running > 0 ? running - 1 : 0))
        [ -n "$_bt_nested" ] || [ "$outcome" -ne 0 ] || outcome=$2
        ;;
    amend)
        _bt_advance
        [ -n "$_bt_nested" ] || [ "$outcome" != "$_bt_finished" ] || outcome=$2
        ;;
    esac
    record=$(_bt_render)
    printf '%s\n' "$inner $((depth + 1)) $marker $title" "$record"
    written=1
    if $locked; then
        printf '%s\n' "$record" >|"$file.lock" && mv -f "$file.lock" "$file" && written=0
        [ $written = 0 ] || rm -f "$file.lock"
    fi
    case $1 in
    start) _bt_marker start "$marker" "$depth" "$3" "$collapsed" >&9 ;;
    end) _bt_marker end "$marker" $((depth - 1)) >&9 ;;
    esac
    return $written
}

# Runs _bt_update and keeps what this shell must remember. $_bt_stack has a line for each open
# section, innermost first, and a last one for this process. Children nest under the first.
_bt_event() {
    case ${BUILDTREND_TIMINGS:=timings.json} in
    /*) ;;
    *) BUILDTREND_TIMINGS=$PWD/$BUILDTREND_TIMINGS ;;
    esac
    # The second form is for a closed standard output.
    if { true 9>&1; } 2>/dev/null; then
        { _bt_reply=$(_bt_update "$@" 2>/dev/null </dev/null); } 9>&1
    else
        { _bt_reply=$(_bt_update "$@" 2>/dev/null </dev/null); } >/dev/null 9>&1
    fi || {
        [ -n "$_bt_warned" ] || [ "$BUILDTREND_TIMINGS" = /dev/null ] ||
            printf 'buildtrend: cannot write %s; going on without it\n' "$BUILDTREND_TIMINGS" >&2
        _bt_warned=1
    }
    _bt_record=${_bt_reply#*"$_bt_nl"}
    case $1 in
    start) _bt_stack=${_bt_reply%%"$_bt_nl"*}$_bt_nl$_bt_stack ;;
    end) _bt_stack=${_bt_stack#*"$_bt_nl"} ;;
    esac
    export BUILDTREND_TIMINGS BUILDTREND_PARENT="$BUILDTREND_TIMINGS$_bt_nl${_bt_stack%%"$_bt_nl"*}"
}

_bt_begin() {
    _bt_record='' _bt_warned='' _bt_finished='' _bt_nested='' _bt_stack='job 0 - ""'
    case ${BUILDTREND_PARENT-} in
    "${BUILDTREND_TIMINGS-}$_bt_nl"*) _bt_nested=1 _bt_stack=${BUILDTREND_PARENT##*"$_bt_nl"} ;;
    esac
    _bt_root=${_bt_stack%% *}/p$2
    _bt_stack="$_bt_root ${_bt_stack#* }"
    _bt_event begin "$1"
}

# ---- Seeing the script end, without disturbing its own traps

# Sets $_bt_self: unlike $$, it differs in a subshell.
_bt_find_self() {
    _bt_self=${BASHPID-}
    [ -n "$_bt_self" ] || _bt_self=$(exec /bin/sh -c 'echo "$PPID"')
}

_bt_is_owner() { _bt_find_self && [ "$_bt_self" = "${_bt_owner-}" ]; }

# Records the exit status $1, once, and returns it for the script's own trap to see.
_bt_finish() {
    _bt_enter && set +x
    if [ -z "$_bt_finished" ] && _bt_is_owner; then
        _bt_finished=$1
        _bt_event finish "$1" || :
        [ -z "$_bt_late_exit" ] || eval "$_bt_late_exit"
    fi
    _bt_leave "$1"
} 2>/dev/null

# Before `exit $2`, which in an EXIT trap changes the status that we have recorded. Returns $1.
_bt_settle() {
    case ${2-} in "" | *[!0-9]* | 0?*) return "$1" ;; esac
    _bt_finish $(($2 % 256)) || :
    [ "$_bt_finished" = $(($2 % 256)) ] || ! _bt_is_owner || _bt_event amend $(($2 % 256)) || :
    return "$1"
} 2>/dev/null

_bt_exit() { _bt_settle "$?" "$@" && :; \exit "$@"; }

# Dies of the signal $1 as the script would have without us.
_bt_signalled() {
    _bt_number=129
    while [ "$(kill -l "$_bt_number")" != "$1" ] && [ "$_bt_number" -lt 160 ]; do
        _bt_number=$((_bt_number + 1))
    done
    _bt_finish "$_bt_number" || :
    _bt_builtin_trap - "$1"
    _bt_find_self
    kill -s "$1" "$_bt_self"
    exit "$_bt_number" # reached by process 1, which its own signals do not end
}

# Takes note of one line of the listing of traps.
_bt_note_trap() {
    _bt_trapped="$_bt_trapped ${3#SIG} "
    case $3 in "$_bt_last_trap" | "Z$_bt_last_trap") _bt_action=$2 ;; esac
}

# Puts our hook before the script's last trap, and takes the fatal signals that it leaves alone.
_bt_arm() {
    [ -z "$_bt_finished" ] && _bt_is_owner || return 0
    if [ -n "${BASH_VERSION-}" ]; then
        _bt_listing=$(_bt_builtin_trap)
    else # a subshell would list none
        _bt_scratch=$(command -p mktemp 2>/dev/null) || _bt_scratch=$BUILDTREND_TIMINGS.$$
        { _bt_builtin_trap >|"$_bt_scratch"; } 2>/dev/null || return 0
        _bt_listing=$(command -p cat "$_bt_scratch" && command -p rm -f "$_bt_scratch")
    fi
    _bt_trapped='' _bt_action=''
    _bt_read_listing
    case $_bt_action in
    "$_bt_hook"*) ;;
    *) _bt_builtin_trap -- "$_bt_hook$_bt_nl$_bt_action" "$_bt_last_trap" ;;
    esac
    case $- in *i*) return 0 ;; esac
    for _bt_signal in HUP INT TERM PIPE ALRM USR1 USR2 XCPU; do
        case $_bt_trapped in
        *" $_bt_signal "*) ;;
        *) _bt_builtin_trap "{ _bt_signalled $_bt_signal; } 2>/dev/null" "$_bt_signal" ;;
        esac
    done
}

# Stands in for `trap`, so that a later trap of the script's does not remove our hook.
_bt_trap() {
    if [ -n "${_bt_reading-}" ]; then _bt_note_trap "$@"; return; fi
    _bt_builtin_trap "$@" || return 1
    { _bt_enter; set +x; } 2>/dev/null
    _bt_arm || :
    { _bt_leave 0; } 2>/dev/null
}

_bt_install() {
    _bt_late_exit='' _bt_last_trap=EXIT _bt_hook='{ _bt_finish "$?" && :; } 2>/dev/null'
    _bt_builtin_trap() { command trap "$@"; }
    _bt_read_listing() { _bt_reading=1 && eval "$_bt_listing"; _bt_reading=''; }
    if [ -n "${ZSH_VERSION-}" ]; then
        # zsh has a hook of its own, which only an exit by `set -e` passes over.
        _bt_last_trap=ERR _bt_hook='{ _bt_failed "$?" && :; } 2>/dev/null'
        eval '
        _bt_builtin_trap() { setopt localoptions nolocaltraps; builtin trap "$@"; }
        _bt_failed() { [[ ! -o errexit ]] || _bt_finish "$1" || :; return "$1"; }
        _bt_exiting() { _bt_finish "$?" || :; }
        _bt_read_listing() {
            emulate -L zsh
            local -a words=(${(z)_bt_listing})
            local i
            for ((i = 1; i <= $#words; i++)); do
                [[ $words[i] != TRAP* ]] || _bt_trapped+=" ${words[i]#TRAP} "
                [[ $words[i] != TRAP(Z|)ERR ]] || _bt_action=$_bt_hook
                [[ $words[i,i+1] != "trap --" ]] || _bt_note_trap -- "${(Q)words[i+2]}" $words[i+3]
            done
        }
        exit() { _bt_settle "$?" "${1-$?}" && :; builtin exit "$@"; }
        zshexit_functions+=(_bt_exiting)'
    elif [ -n "${BASH_VERSION-}" ] && eval '[[ ! -o posix ]]'; then
        _bt_late_exit='exit() { _bt_settle "$?" "$@" && :; builtin exit "$@"; }'
        # Inside a function, a new RETURN trap would fire at once, and a removed ERR trap come back.
        eval '
        _bt_builtin_trap() { builtin trap "$@"; }
        trap() {
            { local _bt_name - && set +x || :; } 2>/dev/null
            if [[ -n ${_bt_reading-} || $# == 0 || $1 == -[!-]* ]]; then _bt_trap "$@"; return; fi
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
    fi
    _bt_owner=$_bt_self
    _bt_begin script "$_bt_owner"
    _bt_arm
}

# ---- What scripts call

_bt_start() {
    _bt_event start "${1-}" "${2:-${1:-section}}" "${3-}"
    _bt_arm
}

_bt_end() {
    case $_bt_stack in
    *"$_bt_nl"*) _bt_event end; _bt_arm; return 0 ;;
    *) echo 'buildtrend: section_end: no section is open' >&2; return 1 ;;
    esac
}

section_start() {
    { _bt_enter; set +x; } 2>/dev/null
    _bt_start "$@" || :
    { _bt_leave 0; } 2>/dev/null
}

section_end() {
    { _bt_enter; set +x; } 2>/dev/null
    _bt_end && _bt_status=0 || _bt_status=1
    { _bt_leave "$_bt_status"; } 2>/dev/null
}

# Runs the command among the arguments that run_section holds.
_bt_run() { shift 5 && "$@"; }

run_section() {
    { _bt_enter; set +x; } 2>/dev/null
    if [ $# -lt 5 ]; then
        echo 'usage: run_section ID TITLE STATE ERROR_TEXT COMMAND...' >&2
        exit 2
    fi
    _bt_start "$@" || :
    set -- "$_bt_stack" "$@"
    { _bt_leave 0 && case $_bt_options in *x*) set -x ;; esac; } 2>/dev/null
    _bt_run "$@" && _bt_status=0 || _bt_status=$?
    { _bt_enter; set +x; } 2>/dev/null
    # Ends our own section, whatever the command left open.
    _bt_stack=$1
    _bt_end || :
    [ "$_bt_status" -eq 0 ] || [ -z "$5" ] || printf '%s\n' "$5" >&2
    { _bt_leave 0; } 2>/dev/null
    [ "$_bt_status" -eq 0 ] || exit "$_bt_status"
}

# `buildtrend section` sets _bt_library and drives the events itself.
[ -n "${_bt_library-}" ] || _bt_is_owner || _bt_install || :
{ _bt_leave 0 && case $_bt_options in *x*) set -x ;; esac; } 2>/dev/null
