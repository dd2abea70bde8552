# What tool.sh does to the array `arguments`, so that a reporter's command means here what it meant there.

has() { [[ " ${arguments[*]} " =~ $1 ]]; }

# Leaves a file with the name of a note, which Build.disclosures puts in the reply. $2 is its command.
disclose() { printf %s "$2" >"/job/state/$1"; }

is_offload() { has '\.(cu|hip) | -x ?(cuda|hip) | --(offload|cuda-gpu)-arch| --hip-link| -fopenmp-targets'; }

as_hipcc_would() {
    local argument previous given=("${arguments[@]}")
    disclose hipcc_imitated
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
    local argument typed given=("${arguments[@]}") sdk='^(-[IL]|-isystem)?(/usr/local/cuda|/opt/rocm)[^/]*(.*)'
    arguments=()
    for argument in "${given[@]}"; do
        typed=$argument
        case $argument in
        --cuda-path=*) [[ $cuda ]] && argument=--cuda-path=$cuda ;;
        --rocm-path=* | --hip-path=*) [[ $rocm ]] && argument=${argument%%=*}=$rocm ;;
        --rocm-device-lib-path=* | --hip-device-lib-path=*) [[ $rocm ]] && argument=${argument%%=*}=$rocm/amdgcn/bitcode ;;
        --offload-arch=native) [[ $target ]] && argument=--offload-arch=$target && disclose gpu_named ;;
        -*) [[ $reported && $argument =~ ^(.*[=,])$reported([:,].*)?$ ]] && argument=${BASH_REMATCH[1]}$target${BASH_REMATCH[2]} ;;&
        *)
            if [[ $argument =~ $sdk ]]; then
                [[ ${BASH_REMATCH[2]} == *cuda ]] && local ours=$cuda || local ours=$rocm
                [[ $ours ]] && argument=${BASH_REMATCH[1]}$ours${BASH_REMATCH[3]}
            fi
            ;;
        esac
        [[ $argument != "$typed" && $typed == */* ]] && disclose sdk_replaced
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
        disclose hip_header_added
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
            arguments+=("--offload-arch=$target") && disclose gpu_named
    elif ((major < 15)) && has ' -fopenmp ' && ! has ' -fopenmp-targets' && has ' --offload-arch=([^ ]+)'; then
        # These releases ignore --offload-arch for OpenMP.
        local processor=${BASH_REMATCH[1]} triple=nvptx64-nvidia-cuda
        [[ $processor == gfx* ]] && triple=amdgcn-amd-amdhsa
        arguments+=("-fopenmp-targets=$triple" "-Xopenmp-target=$triple" "-march=$processor")
        disclose offload_arch_respelled
    fi
}

# OpenMP's host plugin takes the place of the GPU.
offload_to_the_host() {
    has ' -fopenmp[ =]' && has ' (--offload-arch|-fopenmp-targets)' || return 0
    has '\.(cu|hip) | -x ?(cuda|hip) ' && return
    local argument previous given=("${arguments[@]}")
    arguments=()
    for argument in "${given[@]}"; do
        case $previous:$argument in
        -Xopenmp-target*:* | --offload-arch:* | *:-Xopenmp-target* | *:--offload-arch* | *:-fopenmp-targets*) ;;
        *:-march=gfx* | *:-march=sm_* | *:-foffload-lto* | *:-fopenmp-target-jit) ;;
        *) arguments+=("$argument") ;;
        esac
        previous=$argument
    done
    arguments+=("-fopenmp-targets=$HOSTTYPE-pc-linux-gnu")
    local typed="$name ${arguments[*]}"
    disclose built_for_host "${typed/ -fno-crash-diagnostics/}"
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

# Sets `processor` from a triple's version: 9.0a is gfx90a, and the family 9.4 is gfx9-4-generic.
processor_of() {
    case $1 in
    '') processor= ;;
    6 | 7) processor=gfx${1}00 ;;
    8) processor=gfx801 ;;
    10) processor=gfx10-1-generic ;;
    *.??) processor=gfx${1/./} ;;
    *) processor=gfx${1/./-}-generic ;;
    esac
}

# Sets `module` to the file of IR that the tool reads, which may be its standard input.
find_module() {
    local argument previous
    for argument in "${arguments[@]}"; do
        [[ $previous != -o && $argument =~ ^[^-].*\.(ll|mir|bc)$ ]] && module=$argument && return
        previous=$argument
    done
    [[ $name == llc || $name == opt ]] || has ' -x ?ir ' || return
    if [[ -p /dev/stdin ]] && module=$(mktemp); then
        cat >"$module" && exec <"$module" && rm "$module"
    fi
    module=/dev/stdin
}

# amdgpu9.0a-amd-amdhsa is amdgcn-amd-amdhsa with the processor gfx90a, which is all that older releases know.
spell_triple_as_amdgcn() {
    local at option previous module processor is_named is_respelled added=()
    local triple='amdgpu([0-9]+(\.[0-9a-f]+)?)?(-[a-z0-9-]*)?'
    local options='^--?(mtriple|triple|target|march|aux-triple|fopenmp-targets|Xopenmp-target|offload-arch)(=|$)'
    for at in "${!arguments[@]}"; do
        option=${arguments[at]}
        [[ $option == -* ]] || option=$previous
        [[ $option == -Xclang ]] && continue
        [[ ${arguments[at]} == -*=* ]] && previous= || previous=${arguments[at]}
        [[ $option =~ $options ]] || continue
        option=${BASH_REMATCH[1]}
        [[ $option =~ ^(mtriple|triple|target)$ ]] && is_named=yes
        while [[ ${arguments[at]} =~ ^(.*[=,])?$triple([,:].*)?$ ]]; do
            local before=${BASH_REMATCH[1]} spelled=amdgcn${BASH_REMATCH[4]} after=${BASH_REMATCH[5]}
            is_respelled=yes
            processor_of "${BASH_REMATCH[2]}"
            case $option in
            offload-arch) spelled=$processor ;;
            fopenmp-targets) has ' (--offload-arch|-march=gfx)' || added+=(${processor:+"-Xopenmp-target=$spelled" "-march=$processor"}) ;;
            triple) [[ $name == ?lang* && ${arguments[0]} != -[cf]c1* ]] && added+=(${processor:+-Xclang -target-cpu -Xclang "$processor"}) || name_the_processor ;;
            mtriple | target | march) name_the_processor ;;
            esac
            arguments[at]=$before$spelled$after
        done
    done
    if [[ ! $is_named && $name =~ ^(llc|opt|clang) ]] && find_module && [[ -f $module ]] &&
        [[ $(grep -am1 '^ *target triple' -- "$module") =~ \"$triple\" ]]; then
        is_respelled=yes
        case $name:${arguments[0]} in
        clang*:-cc1) added+=(-triple "amdgcn${BASH_REMATCH[3]}") ;;
        clang*) added+=("--target=amdgcn${BASH_REMATCH[3]}") ;;
        *) added+=("-mtriple=amdgcn${BASH_REMATCH[3]}") ;;
        esac
        processor_of "${BASH_REMATCH[1]}"
        name_the_processor
    fi
    [[ $is_respelled ]] || return 0
    disclose triple_respelled
    arguments+=("${added[@]}")
    # A family needs version 6 of the code object, which the first releases to have it do not default to.
    if ((major >= 19)) && has 'gfx[0-9-]+-generic' && ! has code-object-version; then
        case $name:${arguments[0]} in
        ?lang*:-[cf]c1*) arguments+=(-mcode-object-version=6 -mllvm -amdhsa-code-object-version=6) ;;
        ?lang*) arguments+=(-mcode-object-version=6) ;;
        *) arguments+=(-amdhsa-code-object-version=6) ;;
        esac
    fi
}

name_the_processor() {
    [[ $processor ]] && ! has ' --?(mcpu|target-cpu|march=gfx)' || return 0
    [[ ${arguments[0]} == -[cf]c1* ]] && added+=(-target-cpu "$processor") || added+=("-mcpu=$processor")
}
