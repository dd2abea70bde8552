#!/bin/bash
# Runs /triage/step. Each step has a sandbox of its own, so variables, functions and the current folder
# pass to the next in a file, unless $1 is "repeatable".

_path=$PATH _libraries=$LD_LIBRARY_PATH _mode=$1
cd /job/work || exit
[[ -f /job/state/shell ]] && source /job/state/shell
# Whatever an earlier step exported, the toolchain under test comes first.
[[ $PATH == "$_path"* ]] || PATH=$_path:$PATH
[[ $LD_LIBRARY_PATH == "$_libraries"* ]] || LD_LIBRARY_PATH=$_libraries:$LD_LIBRARY_PATH
export OMP_TARGET_OFFLOAD=MANDATORY

_finish() {
    local status=$? ended=$EPOCHREALTIME
    set +aex
    # Timed here, because starting a sandbox takes longer than some programs do.
    echo "$_started $ended" >/job/state/clock
    if [[ $_mode != repeatable ]]; then
        unset _started LD_DEBUG LD_DEBUG_OUTPUT
        { export -p && declare -f && printf 'cd %q\n' "$PWD"; } >/job/state/shell
    fi
    exit "$status"
}
trap _finish EXIT

shift
_started=$EPOCHREALTIME
set -ae
source /triage/step
