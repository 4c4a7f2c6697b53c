// Each script passes what has been typed to davit. The answer is "files", "directories", or "words" and one on each line.
import { escapeWord, splitLine } from '../shell-words.js';

export interface Candidate {
  word: string;
  description?: string;
}

export interface Shell {
  script: string;
  /** The words after `davit`, up to the one being typed, from what the script passes. */
  words(typed: string[]): string[];
  /** The lines that the script expects. */
  lines(candidates: Candidate[], typed: string[]): string[];
}

// Bash splits its own words at ":", "=" and "@", so the script passes the line, and the end of it that bash will replace.
const bash: Shell = {
  script: `_davit() {
  local kind word
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r word; do COMPREPLY+=("$word"); done
  } < <(davit completion bash -- "\${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null </dev/null)
  # Bash 3 has no compopt, and offers files whenever there is nothing else.
  case $kind in
    files) ;;
    directories) compopt +o default -o dirnames 2>/dev/null ;;
    *) compopt +o default 2>/dev/null ;;
  esac
}
complete -o default -F _davit davit
`,
  words: ([line = '']) => splitLine(line).words.slice(1),
  lines(candidates, [line = '', replaced = '']) {
    const current = splitLine(line).words.at(-1) ?? '';
    const { words, quote } = splitLine(line.slice(0, line.length - replaced.length));
    const kept = words.at(-1) ?? '';
    return candidates
      .filter(({ word }) => word.startsWith(current))
      .map(({ word }) => escapeWord(word.slice(kept.length), quote));
  },
};

const zsh: Shell = {
  script: `#compdef davit
_davit() {
  local -a answer
  answer=("\${(@f)$(davit completion zsh -- "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null </dev/null)}")
  case $answer[1] in
    words) shift answer; _describe davit answer ;;
    files) compset -P 1 '-*='; _files ;;
    directories) compset -P 1 '-*='; _files -/ ;;
    *) return 1 ;;
  esac
}
# The first applies if this file is loaded from $fpath.
if [[ $funcstack[1] == _davit ]]; then _davit "$@"; else compdef _davit davit; fi
`,
  words: (typed) => typed,
  lines: (candidates) =>
    candidates.map(({ word, description }) => word.replace(/[\\:]/g, '\\$&') + (description ? `:${description}` : '')),
};

const fish: Shell = {
  script: `function __davit_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l answer (davit completion fish -- $words "$current" 2>/dev/null </dev/null)
    switch "$answer[1]"
        case words
            string join -- \\n $answer[2..-1]
        case files
            # For a command that it does not know, fish completes paths.
            complete -C "__davit_paths $current"
        case directories
            complete -C "__davit_paths $current" | string match -er '/$'
    end
end
complete -c davit -e
complete -c davit -f -a '(__davit_complete)'
`,
  words: (typed) => typed,
  lines: (candidates) => candidates.map(({ word, description }) => (description ? `${word}\t${description}` : word)),
};

export const SHELLS = { bash, zsh, fish };
