# Completion of forager, for bash 4 or later.
_forager() {
	local line=${COMP_LINE:0:COMP_POINT} words answer
	# COMP_WORDS would split a URL at its colons. Without -r, an escaped space stays in its word.
	IFS=$' \t\n' read -a words <<<"$line"
	[[ $line == *[^\\][[:space:]] ]] && words+=("")
	COMPREPLY=()
	while IFS=$'\t' read -r answer _; do
		case $answer in
		:files) compopt -o default ;;
		:folders) compopt -o dirnames ;;
		*) COMPREPLY+=("$answer") ;;
		esac
	done < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
}
complete -F _forager forager
