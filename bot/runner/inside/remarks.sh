#!/bin/bash
# Runs a compiler with OpenMP's remarks, and keeps them after a line with the current folder.

kept=/job/state/remarks/$EPOCHREALTIME-$$
mkdir -p "${kept%/*}" && echo "$PWD" >"$kept"
if "$@" -Rpass=openmp-opt -Rpass-missed=openmp-opt -Rpass-analysis=openmp-opt 2>>"$kept"; then
    grep -a 'warning: ' "$kept" >&2
    exit 0
fi
# A failure must be that of the command as it was given, and be told in its own words.
rm -f "$kept"
"$@" || exit
: >/job/state/remarks/incomplete
