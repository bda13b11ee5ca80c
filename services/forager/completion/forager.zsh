#compdef forager
_forager() {
	local -a answers
	answers=(${(f)"$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
	compset -P 1 '--*='
	case $answers[1] in
	:files) _files ;;
	:folders) _files -/ ;;
	*)
		answers=("${(@)answers/$'\t'/:}")
		_describe forager answers
		;;
	esac
}
# The file is either sourced, or loaded from fpath as the function itself.
if [[ $funcstack[1] == _forager ]]; then
	_forager "$@"
else
	compdef _forager forager
fi
