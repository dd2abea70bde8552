#!/bin/bash
# Stands on the sandbox's PATH under each tool's name. It runs the tool of the toolchain under test with
# the side's flags, and records the call: exit status, folder, tool and arguments, each ended by a NUL.

source /given/side.sh # see Build._write_side
source /triage/arguments.sh
name=${0##*/}
name=${name%-[0-9]*}
arguments=("$@")

case $name in
amdclang*) name=${name#amd} ;;
flang | flang-new | amdflang) [[ -x $toolchain/bin/flang-new ]] && name=flang-new || name=flang ;;
hipcc) name=clang++ && as_hipcc_would ;;
esac
fit_to_this_machine
[[ $rocm ]] && export ROCM_PATH=$rocm HIP_PATH=$rocm
case $name in
clang | clang++)
    arguments+=("${flags[@]}")
    if [[ $1 != -cc1* ]]; then
        if is_offload; then
            name_the_gpu
            include_hip_runtime
        fi
        # Writing a crash's reproducer takes as long as the crash did.
        arguments=(-fno-crash-diagnostics "${arguments[@]}")
    fi
    ;;
flang* | llc | opt) arguments+=("${flags[@]}") ;;
esac
[[ $on_host && $name == ?lang* ]] && offload_to_the_host
[[ $knows_amdgpu_triples ]] || spell_triple_as_amdgcn

call=/job/state/calls/$EPOCHREALTIME-$$
record() { printf '%s\0' "$1" "$PWD" "$name" "${arguments[@]}" >"$call"; }

if [[ ! -x $toolchain/bin/$name ]]; then
    record missing
    echo "the toolchain has no $name" >&2
    exit 127
fi

# CMake and configure try things that are meant to fail; their calls are not the report's.
if [[ "$PWD ${arguments[*]}" =~ CMakeFiles/([0-9]|CMakeTmp|CMakeScratch)|conftest ]]; then
    [[ $record_offload ]] && without_offload
    TRIAGE_PROBE=yes exec "$toolchain/bin/$name" "${arguments[@]}"
fi

if [[ $record_offload && $name == ?lang* ]] && is_offload && [[ " $* " != *" --version "* ]]; then
    # The runner compiles the device code afterwards, from the record. The build only has to go on.
    record 0
    [[ " ${arguments[*]} " =~ \ -o\ ([^ -][^ ]*) ]] && touch "${BASH_REMATCH[1]}"
    exit 0
fi
if [[ $keep_input ]] && { [[ $name =~ ^(llc|opt|mlir-opt)$ ]] || has ' - '; }; then
    cat >"$call.input"
    exec <"$call.input"
fi

record running
if [[ -f /given/limits ]]; then
    source /triage/limited.sh && run_limited
elif [[ -f /given/wants_remarks && $name == ?lang* ]] && has ' -fopenmp[ =]' && is_offload && ! has ' -(|v|###|[cf]c1) '; then
    /triage/remarks.sh "$toolchain/bin/$name" "${arguments[@]}"
else
    "$toolchain/bin/$name" "${arguments[@]}"
fi
status=$?
record "$status"
exit "$status"
