#!/bin/bash
# Runs /triage/step. Each step has a sandbox of its own, so variables, functions and the current folder
# pass to the next in a file, unless $1 is "repeatable".

_path=$PATH _libraries=$LD_LIBRARY_PATH _mode=$1
shift

_finish() {
    local status=$?
    set +aex
    unset LD_DEBUG LD_DEBUG_OUTPUT
    { export -p && declare -f && printf 'cd %q\n' "$PWD"; } >/job/state/shell
    exit "$status"
}

# Timed here, because starting a sandbox takes longer than some programs do. The times go to the runner
# through a socket on standard input, which the step does not inherit and cannot open.
exec {_clock}>&0 </dev/null
_started=$EPOCHREALTIME
(
    exec {_clock}>&-
    cd /job/work || exit
    [[ -f /job/state/shell ]] && source /job/state/shell
    # Whatever an earlier step exported, the toolchain under test comes first.
    [[ $PATH == "$_path"* ]] || PATH=$_path:$PATH
    [[ $LD_LIBRARY_PATH == "$_libraries"* ]] || LD_LIBRARY_PATH=$_libraries:$LD_LIBRARY_PATH
    export OMP_TARGET_OFFLOAD=MANDATORY
    [[ $_mode == repeatable ]] || trap _finish EXIT
    set -ae
    source /given/step
)
_status=$?
echo "$_started $EPOCHREALTIME" >&"$_clock"
exit "$_status"
