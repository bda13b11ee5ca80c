# Completion of forager, for fish.
function __forager_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l value (string replace -r -- '^--[^=]*=' '' "$current")
    set -l program (string replace -r -- '^~' "$HOME" $words[1])
    set -l answers ($program __complete $words[2..] "$current" 2>/dev/null)
    switch "$answers[1]"
        case :files
            set answers (__fish_complete_path "$value")
        case :folders
            set answers (__fish_complete_directories "$value")
    end
    string join -- \n "$flag"$answers
end
complete -c forager -f -a '(__forager_complete)'
