# Completion of batchctl for bash. The program knows the words; this adds the paths.

# Sets `words` to those up to the cursor, without their quotes. Bash's own list is also cut at each "=" and ":".
_batchctl_split() {
    local line=${COMP_LINE:0:COMP_POINT}
    # shellcheck disable=SC2162 # A backslash is to quote, as on the command line.
    read -a words <<<"$line."
    words[-1]=${words[-1]%.}
    words=("${words[@]//[\"\']/}")
}

_batchctl() {
    local words paths word start=$2 bare IFS=$' \t\n'
    _batchctl_split
    COMPREPLY=()
    {
        read -r paths
        while IFS=$'\t' read -r word _; do
            COMPREPLY+=("$word")
        done
    } < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
    [[ ${COMPREPLY[*]} == *= ]] && compopt -o nospace

    # Readline replaces only what follows the last ":", as in tcp://head.
    bare=${words[-1]##*=}
    [[ $bare == *:"$start" ]] && COMPREPLY=("${COMPREPLY[@]#"${bare%"$start"}"}")
    case $paths in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    jobs)
        compopt -o filenames -o plusdirs
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -X '!*.xml' -- "$start")
        ;;
    esac
}

complete -F _batchctl batchctl
