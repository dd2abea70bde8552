#!/bin/bash
# Stands in for programs that are no part of the toolchain, under each one's name.

source /given/side.sh
name=${0##*/}

# Runs the program that this one hides.
pass_on() {
    local found
    for found in $(type -ap "$name"); do
        [[ $found == /triage/* ]] || exec "$found" "$@"
    done
    echo "$name: command not found" >&2
    exit 127
}

case $name in
amdgpu-arch | rocm_agent_enumerator) [[ $target == gfx* ]] && echo "$target" ;;
nvptx-arch) [[ $target == sm_* ]] && echo "$target" ;;
offload-arch) [[ $target ]] && echo "$target" ;;
make | gmake | ninja)
    # The reporter's -j32 would reach the memory limit on a smaller machine, and gain nothing.
    if [[ " $* " =~ \ (-j|--jobs)[\ =]?([0-9]*)\  ]] && ((${BASH_REMATCH[2]:-9999} > processors)); then
        set -- "$@" "-j$processors"
    fi
    pass_on "$@"
    ;;
rocprofv3)
    # Since ROCm 7.0, it writes SQLite unless told otherwise.
    [[ " $* " =~ \ (--output-format|-f)[\ =] ]] || set -- --output-format csv "$@"
    pass_on "$@"
    ;;
ptxas | nvlink)
    # Only these two know a kernel's registers, so what they read and say is kept.
    [[ $TRIAGE_PROBE || ! $keep_input || " $* " =~ \ --(help|version)\  ]] && exec "/sdk/cuda/bin/$name" "$@"
    kept=/job/state/nvptx/$EPOCHREALTIME-$$
    said=$("/sdk/cuda/bin/$name" -v "$@" 2>&1)
    status=$?
    if [[ " $* " =~ \ (-v|--verbose)\  ]]; then echo "$said"; else grep -Ev '^(\w+ info|    |$)' <<<"$said"; fi >&2
    ((status == 0)) || exit "$status"
    [[ " $* " =~ \ ([^ ]+\.(s|ptx))\  ]] && cp -- "${BASH_REMATCH[1]}" "$kept.ptx"
    [[ " $* " =~ \ (-o|--output-file)\ ([^ ]+) ]] && said+=$'\n'$(size -A -- "${BASH_REMATCH[2]}" 2>/dev/null)
    printf '%s\n' "$name $*" "$said" >"$kept.said"
    ;;
esac
