#!/bin/bash
# Stands on the sandbox's PATH under each tool's name. It runs the tool of the toolchain under test with
# the side's flags, and records the call: exit status, folder, tool and arguments, each ended by a NUL.

source /triage/side.sh # sets toolchain, flags and record_offload
name=${0##*/}
name=${name%-[0-9]*}
arguments=("$@")

case $name in
amdclang*) name=${name#amd} ;;
flang | flang-new | amdflang) [[ -x $toolchain/bin/flang-new ]] && name=flang-new || name=flang ;;
hipcc)
    name=clang++
    arguments=(-O3 --hip-link)
    for argument; do
        case $argument in
        *.cpp | *.cc | *.cxx | *.cu | *.hip) arguments+=(-x hip "$argument" -x none) ;;
        *) arguments+=("${argument/#--amdgpu-target/--offload-arch}") ;;
        esac
    done
    ;;
esac
case $name in
clang | clang++)
    # Writing a crash's reproducer takes as long as the crash did.
    [[ $1 == -cc1* ]] || arguments=(-fno-crash-diagnostics "${arguments[@]}")
    arguments+=("${flags[@]}")
    ;;
flang* | llc | opt) arguments+=("${flags[@]}") ;;
esac

call=/job/state/calls/$EPOCHREALTIME-$$
record() { printf '%s\0' "$1" "$PWD" "$name" "${arguments[@]}" >"$call"; }

if [[ ! -x $toolchain/bin/$name ]]; then
    record missing
    echo "the toolchain has no $name" >&2
    exit 127
fi

# CMake and configure try things that are meant to fail; their calls are not the report's.
if [[ "$PWD ${arguments[*]}" =~ CMakeFiles/([0-9]|CMakeTmp|CMakeScratch)|conftest ]]; then
    [[ $record_offload ]] || exec "$toolchain/bin/$name" "${arguments[@]}"
    host=()
    for argument in "${arguments[@]}"; do
        [[ $argument =~ ^(--offload-arch|-fopenmp-targets|-Xopenmp-target|-march=(gfx|sm_)) ]] || host+=("$argument")
    done
    exec "$toolchain/bin/$name" "${host[@]}"
fi

if [[ $record_offload ]]; then
    # With no GPU, the runner compiles the device code afterwards, from the record. The build only has to go on.
    offload='\.(cu|hip) | -x ?(cuda|hip) | --(offload|cuda-gpu)-arch| --hip-link| -fopenmp-targets'
    if [[ $name == clang* && " ${arguments[*]} " =~ $offload ]]; then
        record 0
        [[ " ${arguments[*]} " =~ \ -o\ ([^ -][^ ]*) ]] && touch "${BASH_REMATCH[1]}"
        exit 0
    fi
    if [[ $name == llc ]]; then
        cat >"$call.input"
        exec <"$call.input"
    fi
fi

record running
"$toolchain/bin/$name" "${arguments[@]}"
status=$?
record "$status"
exit "$status"
