# Runs tool.sh's call with -opt-bisect-limit. That option counts the passes of one process, so a driver's
# compilations are started one by one. /given/limits has a line "KEY LIMIT" for each, and one for any other.

logs=/job/state/limited

limited() {
    local key limit option=()
    key=$(md5sum <<<"$PWD $name ${arguments[*]} $1") && key=${key:0:12}
    limit=$(sed -n "s/^\($key\|other\) //p" /given/limits | head -n 1)
    shift
    [[ $2 == -cc1 || $2 == -fc1 ]] && option=(-mllvm)
    option=("${option[@]}" "-opt-bisect-limit=$limit" "${option[@]}" -debug-pass=Executions)
    [[ $name == opt ]] && unset 'option[1]'
    mkdir -p $logs && echo "$key" >>$logs/order && echo "$call" >"$logs/$key.call"
    "$@" "${option[@]}" 2>"$logs/$key"
}

run_limited() {
    local whole=("$toolchain/bin/$name" "${arguments[@]}") jobs=() job number=0
    if [[ $name == opt || $name == llc || ${arguments[0]} == -cc1 ]]; then
        limited 0 "${whole[@]}"
        return
    fi
    [[ $name == ?lang* ]] && mapfile -t jobs < <("${whole[@]}" '-###' 2>&1 </dev/null | grep '^ "')
    ((${#jobs[@]})) || jobs=("${whole[*]@Q}")
    for job in "${jobs[@]}"; do
        [[ $job =~ ^\ \"[^\"]*\"\ \"-(cc1|fc1)\" ]] && job="limited $((number++)) $job"
        eval "$job" || return
    done
}
