# shellcheck shell=bash
# Completes the commands and flags of jcl and jcl-worker, as their --help lists them.

_jcl() {
    local word=${COMP_WORDS[COMP_CWORD]} help=("$1") choices=
    [[ ${1##*/} == jcl ]] && help+=("${COMP_WORDS[1]}")
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        return # the rest is another program's
    elif [[ ${1##*/} == jcl && $COMP_CWORD == 1 ]]; then
        choices=$("$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("${help[@]}" --help 2>/dev/null | sed -n 's/^\(-h, \)\?\(--[a-z-]\+\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _jcl jcl jcl-worker
