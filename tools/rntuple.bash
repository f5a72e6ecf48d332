# Bash completion for rntuple. Commands and options come from its --help, and paths from `rntuple ls --paths`.
# shellcheck shell=bash

# Offers the lines of stdin that start with $1. Names come from files, so the shell must never expand them.
_rntuple_offer() {
  local line
  while IFS= read -r line; do
    [[ $line != "$1"* ]] || COMPREPLY+=("$line")
  done
}

# _rntuple_inside PROGRAM SOURCE SED_SCRIPT PREFIX: offers what the script makes of the paths in a source, a level
# at a time.
_rntuple_inside() {
  local paths slashes=${4//[^\/]/}
  paths=$("$1" ls --paths --timeout 3 -- "${2/#\~\//$HOME/}" 2>/dev/null | sed -nE "$3" |
    sed -E "s|^(([^/]*/){$((${#slashes} + 1))}).*|\1|" | sort -u)
  [[ ${4##*/} == .* ]] || paths=$(grep -vE '(^|/)\.[^/]*/?$' <<<"$paths")
  [[ $paths ]] && _rntuple_offer "$4" <<<"$paths"
  compopt -o filenames 2>/dev/null
  [[ ${COMPREPLY[0]-} != */ ]] || compopt -o nospace 2>/dev/null
}

_rntuple() {
  local words word help command='' option='' operands=() line=${COMP_LINE:0:COMP_POINT} current=''
  COMPREPLY=()
  # shellcheck disable=SC2162 # a backslash protects a blank in a name
  read -a words <<<"$line"
  if [[ $line != *[[:blank:]] || $line == *\\[[:blank:]] ]]; then
    current=${words[-1]}
    unset 'words[-1]'
  fi
  local program=${words[0]/#\~\//$HOME/}
  help=$("$program" --help 2>/dev/null)
  for word in "${words[@]:1}"; do
    if [[ $option ]]; then
      option=''
    elif [[ $word == -* ]]; then
      [[ $help != *$'\n  '"$word "[!\ ]* ]] || option=$word
    elif [[ $command ]]; then
      operands+=("$word")
    else
      command=$word
      help=$("$program" "$command" --help 2>/dev/null)
    fi
  done
  [[ $current != --*=* ]] || option=${current%%=*} current=${current#*=}

  local source=${operands[0]-} values=${help#*$'\n  '"$option "}
  values=${values%% *}
  local stems='/(^|\/)\.|\.arrow$/d; s|^[^/]*/(.*)\.[^.]*$|\1|p'
  if [[ $option == --field ]]; then
    _rntuple_inside "$program" "$source" "$stems" "$current"
  elif [[ $option == --ntuple ]]; then
    _rntuple_inside "$program" "$source" '/\/\.attributes\//d; s|/\.schema\.json$||p' "$current"
  elif [[ $option ]]; then
    [[ $values != *'|'* ]] || _rntuple_offer "$current" <<<"${values//|/$'\n'}"
  elif [[ $current == -* ]]; then
    _rntuple_offer "$current" < <(sed -nE 's/^  (--[a-z-]+) .*/\1/p' <<<"$help" | sort -u)
  elif [[ ! $command ]]; then
    _rntuple_offer "$current" < <(sed -nE '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p' <<<"$help")
  else
    [[ ! $source || ${help%%$'\n'*} != *PATH* ]] || _rntuple_inside "$program" "$source" p "$current"
    if ((!${#COMPREPLY[@]})); then
      compopt -o filenames 2>/dev/null
      mapfile -t COMPREPLY < <(compgen -f -- "$current")
    fi
    [[ ${#COMPREPLY[@]} != 0 || $command != hist ]] || _rntuple_inside "$program" "$source" "$stems" "$current"
  fi
  # Readline replaces only what follows a colon.
  [[ $current != *:* || $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${current%:*}:"}")
}

complete -F _rntuple rntuple
