#!/bin/bash
# Runs a compiler with OpenMP's remarks, and keeps them after a line with the current folder.

kept=/job/state/remarks/$EPOCHREALTIME-$$
mkdir -p "${kept%/*}" && echo "$PWD" >"$kept"
exec "$@" -Rpass=openmp-opt -Rpass-missed=openmp-opt -Rpass-analysis=openmp-opt 2>>"$kept"
