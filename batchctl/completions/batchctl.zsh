#compdef batchctl
# Completion of batchctl for zsh. The program knows the words; this adds the paths.

local -a lines offers assignments expl
local line offer found=1

lines=("${(@f)$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
compset -P 1 '*='
for line in "${(@)lines[2,-1]}"; do
    offer=${${line%%$'\t'*}//:/\\:}:${line#*$'\t'}
    if [[ ${line%%$'\t'*} == *= ]]; then
        assignments+=("${offer%:}")
    else
        offers+=("${offer%:}")
    fi
done

_describe -V batchctl offers && found=0
_describe -V parameter assignments -S '' && found=0
case $lines[1] in
files) _files && found=0 ;;
folders) _files -/ && found=0 ;;
jobs) _wanted files expl 'job file' _path_files -g '*.xml(-.) *(-/)' && found=0 ;;
esac
return found
