#!/bin/bash
# Builds llvm-project with assertions. Options that begin with -D come first, and go to CMake.
#   build-llvm FULL-HASH              A `toolchain_command`: installs that commit into the current folder. It runs
#                                     outside the sandbox, one build at a time, and only for upstream's branches.
#   build-llvm --tree SOURCE TOOL...  Brings those tools up to date in ./build, for a pull request.
set -euo pipefail

given=()
while [[ ${1:-} == -D* ]]; do given+=("$1") && shift; done
options=(
    -DCMAKE_BUILD_TYPE=Release
    -DLLVM_ENABLE_ASSERTIONS=ON
    -DLLVM_TARGETS_TO_BUILD="host;AMDGPU;NVPTX"
    -DLLVM_INCLUDE_BENCHMARKS=OFF
    -DLLVM_INCLUDE_EXAMPLES=OFF
    -DLLVM_PARALLEL_LINK_JOBS=4
)

if [[ ${1:-} == --tree ]]; then
    source=$2
    shift 2
    projects=
    [[ " $*" != *" "@(clang|flang)* ]] || projects+="clang;"
    [[ " $*" != *" "@(clang-tidy|clangd)* ]] || projects+="clang-tools-extra;"
    [[ " $*" != *" "@(mlir|flang)* ]] || projects+="mlir;"
    [[ " $*" != *" flang"* ]] || projects+="flang;"
    [[ " $*" != *" lld"* ]] || projects+="lld;"
    # With its hash in a header, each commit would link every tool again, and mark the code that it emits.
    options+=(-DLLVM_ENABLE_PROJECTS="${projects%;}" -DLLVM_APPEND_VC_REV=OFF -DLLVM_INCLUDE_TESTS=OFF)
    cmake -G Ninja -S "$source/llvm" -B build "${options[@]}" "${given[@]}"
    # Tools come and go between releases, and a case that lacks one must not stop the rest.
    ninja -C build -t targets all | cut -d: -f1 | grep -xF "${@/#/-e}" >wanted ||
        { echo "error: the project has none of $*" >&2 && exit 1; }
    # A tool that only an earlier run wanted would stay as it was, and be taken for this commit's.
    if grep -qsvxFf wanted built; then rm -rf build/bin; fi
    mv wanted built
    exec xargs -a built cmake --build build --target
fi

commit=${1:-}
[[ $commit =~ ^[0-9a-f]{40}$ ]] || { echo "usage: build-llvm [-DOPTION...] FULL-HASH" >&2 && exit 2; }
prefix=$PWD
# setup.sh puts a recent CMake beside this script.
PATH=$(dirname "$0"):$PATH
work=${LLVM_WORK:-$HOME/llvm-work}
source=$work/source

git init --quiet "$source"
git -C "$source" fetch --quiet --depth=1 "${LLVM_UPSTREAM:-https://github.com/llvm/llvm-project.git}" "$commit"
git -C "$source" checkout --quiet --force --detach "$commit"
git -C "$source" clean --quiet -dffx

options+=(-DCMAKE_INSTALL_PREFIX="$prefix" -DLLVM_ENABLE_PROJECTS="${LLVM_PROJECTS:-clang;lld}")
# The offload runtime moved out of openmp/ into offload/, and its device half later into openmp/device/.
if [[ -f $source/offload/CMakeLists.txt ]]; then
    options+=(-DLLVM_ENABLE_RUNTIMES="openmp;offload")
else
    options+=(-DLLVM_ENABLE_RUNTIMES=openmp)
fi
if [[ -d $source/openmp/device ]]; then
    options+=(
        -DLLVM_RUNTIME_TARGETS="default;amdgcn-amd-amdhsa;nvptx64-nvidia-cuda"
        -DRUNTIMES_amdgcn-amd-amdhsa_LLVM_ENABLE_RUNTIMES=openmp
        -DRUNTIMES_nvptx64-nvidia-cuda_LLVM_ENABLE_RUNTIMES=openmp
    )
fi
if command -v ccache >/dev/null; then options+=(-DLLVM_CCACHE_BUILD=ON); fi

# Old commits rely on headers that a newer libstdc++ no longer includes for them. The runtimes' own builds
# need them too, and inherit CXXFLAGS. A GPU has no such headers.
cat >"$work/forced.h" <<END
#if !defined(__AMDGPU__) && !defined(__NVPTX__) && __has_include(<cstdint>)
#include <cstdint>
#include <limits>
#endif
END
export CXXFLAGS="${CXXFLAGS:-} -include \"$(realpath "$work/forced.h")\""

# A fresh folder, since CMake's cache does not survive a jump of months. ccache makes neighbours cheap.
rm -rf "$work/build"
cmake -G Ninja -S "$source/llvm" -B "$work/build" "${options[@]}" "${given[@]}"
ninja -C "$work/build" install/strip
rm -f "$prefix"/lib/lib{LLVM,clang,lld,MLIR}[A-Z]*.a
