# What tool.sh does to the array `arguments`, so that a reporter's command means here what it meant there.

has() { [[ " ${arguments[*]} " =~ $1 ]]; }

is_offload() { has '\.(cu|hip) | -x ?(cuda|hip) | --(offload|cuda-gpu)-arch| --hip-link| -fopenmp-targets'; }

as_hipcc_would() {
    local argument previous given=("${arguments[@]}")
    arguments=(-O3 -D__HIP_PLATFORM_AMD__ ${rocm:+-isystem "$rocm/include"})
    for argument in "${given[@]}"; do
        case $previous:$argument in
        -o:* | -M[FTQ]:* | -include:*) arguments+=("$argument") ;;
        *.cpp | *.cc | *.cxx | *.cu | *.hip) arguments+=(-x hip "$argument" -x none) ;;
        *:--genco) arguments+=(--cuda-device-only -c) ;;
        *) arguments+=("${argument/#--amdgpu-target/--offload-arch}") ;;
        esac
        previous=$argument
    done
    [[ ${arguments[*]: -2} == "-x none" ]] && arguments=("${arguments[@]:0:${#arguments[@]}-2}")
    if has ' -x hip |\.[oa] ' && ! has ' -(c|S|E|M|MM|fsyntax-only) '; then
        arguments+=(--hip-link ${rocm:+-lamdhip64} -lpthread -lm)
    fi
}

# The reporter's SDK folders become this side's, and the reported GPU becomes the one that is compiled for.
fit_to_this_machine() {
    local argument given=("${arguments[@]}") sdk='^(-[IL]|-isystem)?(/usr/local/cuda|/opt/rocm)[^/]*(.*)'
    arguments=()
    for argument in "${given[@]}"; do
        case $argument in
        --cuda-path=*) [[ $cuda ]] && argument=--cuda-path=$cuda ;;
        --rocm-path=* | --hip-path=*) [[ $rocm ]] && argument=${argument%%=*}=$rocm ;;
        --rocm-device-lib-path=* | --hip-device-lib-path=*) [[ $rocm ]] && argument=${argument%%=*}=$rocm/amdgcn/bitcode ;;
        -*arch=native) argument=${argument/#--offload-arch=native/--offload-arch=${target:-native}} ;;
        -*) [[ $reported && $argument =~ ^(.*[=,])$reported([:,].*)?$ ]] && argument=${BASH_REMATCH[1]}$target${BASH_REMATCH[2]} ;;&
        *)
            if [[ $argument =~ $sdk ]]; then
                [[ ${BASH_REMATCH[2]} == *cuda ]] && local ours=$cuda || local ours=$rocm
                [[ $ours ]] && argument=${BASH_REMATCH[1]}$ours${BASH_REMATCH[3]}
            fi
            ;;
        esac
        arguments+=("$argument")
    done
}

# People paste a kernel without the line that includes HIP's runtime. CUDA's is included anyway.
include_hip_runtime() {
    has ' -nogpuinc | --no-offload-inc ' && return
    has ' ([^ ]+\.hip) ' || has ' -x ?hip ([^ -][^ ]*) ' || return 0
    local source=${BASH_REMATCH[1]}
    if grep -qsE '(thread|block)Idx|__syncthreads|__shfl|atomicAdd|<<<' -- "$source" &&
        ! grep -qsE '^ *# *(include *("|<hip)|[0-9]+ ")|__hip_builtin|(struct|extern).*(thread|block)Idx' -- "$source"; then
        arguments+=(-include hip/hip_runtime.h)
    fi
}

name_the_gpu() {
    [[ $target ]] || return 0
    # There, clang looks for amdgpu-arch and nvptx-arch first.
    arguments+=(-B/triage/detect)
    if has '\.(cu|hip) | -x ?(cuda|hip) | --hip-link'; then
        # hipcc and nvcc detect the GPU, and clang would build for its oldest one.
        has ' --(offload|cuda-gpu)-arch| --offload=' && return
        if has '\.hip | -x ?hip | --hip-link'; then [[ $target == gfx* ]]; else [[ $target == sm_* ]]; fi &&
            arguments+=("--offload-arch=$target")
    elif ((major < 15)) && has ' -fopenmp ' && ! has ' -fopenmp-targets' && has ' --offload-arch=([^ ]+)'; then
        # These releases ignore --offload-arch for OpenMP.
        local processor=${BASH_REMATCH[1]} triple=nvptx64-nvidia-cuda
        [[ $processor == gfx* ]] && triple=amdgcn-amd-amdhsa
        arguments+=("-fopenmp-targets=$triple" "-Xopenmp-target=$triple" "-march=$processor")
    fi
}

without_offload() {
    local argument given=("${arguments[@]}")
    arguments=()
    for argument in "${given[@]}"; do
        case $argument in
        --offload-arch* | -fopenmp-targets* | -Xopenmp-target* | -march=gfx* | -march=sm_* | --hip-link) ;;
        hip) arguments+=(c++) ;;
        *) arguments+=("$argument") ;;
        esac
    done
}

# amdgpu9.0a-amd-amdhsa is amdgcn-amd-amdhsa with -mcpu=gfx90a, which is all that older releases know.
spell_triple_as_amdgcn() {
    local at found pattern='(^|=|")amdgpu([0-9]+(\.[0-9a-f]+)?)?(-[a-z0-9-]*)?("|$)' option=--target
    [[ $name == llc || $name == opt ]] && option=-mtriple
    for at in "${!arguments[@]}"; do
        if [[ ${arguments[at]} =~ ^--?(mtriple|target)= || ${arguments[at - 1]} =~ ^--?(mtriple|target)$ ]]; then
            [[ ${arguments[at]} =~ $pattern ]] || return 0
            found=("${BASH_REMATCH[@]}")
            arguments[at]=${arguments[at]%amdgpu*}amdgcn${found[4]}
        fi
    done
    if [[ ! $found && $name =~ ^(llc|opt|clang) ]] && has ' ([^ ]+\.ll) ' && [[ -f ${BASH_REMATCH[1]} ]]; then
        [[ $(grep -m1 '^target triple' -- "${BASH_REMATCH[1]}") =~ $pattern ]] || return 0
        found=("${BASH_REMATCH[@]}")
        arguments+=("$option=amdgcn${found[4]}")
    fi
    if [[ ${found[3]} ]] && ! has ' --?mcpu'; then arguments+=("-mcpu=gfx${found[2]/./}"); fi
}
