#!/bin/bash
# A reducer's test of one candidate. It keeps the smallest that passes, in case the reducer is cut short.

export LLVM_DISABLE_SYMBOLIZATION=1
source /given/interest.sh # sets name and seconds, and defines on_bad, on_good and is_interesting
[[ ! -f /job/tmp/seconds ]] || source /job/tmp/seconds
set -o pipefail
candidate=$(realpath -- "${1:-$name}") best=/job/tmp/best
folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT
cp -- "$candidate" "$folder/$name" && cd "$folder" || exit 1

# Both sides' commands print code. This gives the one kernel's figure that the sed program $2 picks.
figure() {
    "$1" >code.s || return
    if grep -q '^\.target sm_' code.s; then
        ptxas -v "-arch=$(sed -n 's/^\.target \(sm_[0-9a-z]*\).*/\1/p' code.s)" code.s -o code.cubin 2>&1
    else
        sed -n '/^; Kernel info:/,$p' code.s
    fi | sed -En "$2" | head -n 1 | grep .
}

is_interesting >/dev/null 2>&1 || exit 1
{
    flock 9
    [[ -f $best ]] && (($(stat -c %s "$name") >= $(stat -c %s $best))) || { cp "$name" $best.new && mv $best.new $best; }
} 9>$best.lock
