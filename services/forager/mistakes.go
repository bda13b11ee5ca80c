package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"github.com/agnivade/levenshtein"
	"github.com/alecthomas/kong"
)

// mostSlips is how many letters may be wrong in a mistyped name. A swapped pair counts as two.
const mostSlips = 2

// nearest returns the name that typed is most likely a slip for, or "".
func nearest(typed string, names []string) (best string) {
	fewest := mostSlips + 1
	for _, name := range names {
		if slips := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); slips < fewest && (2*slips < len(name) || sorted(typed) == sorted(name)) {
			best, fewest = name, slips
		}
	}
	return best
}

// sorted makes two words equal if one is the other with letters swapped.
func sorted(word string) string { return string(slices.Sorted(slices.Values([]rune(word)))) }

// didYouMean asks after the nearest name or one that typed begins or extends, if there is one.
func didYouMean(typed string, names []string, otherwise string) string {
	best := nearest(typed, names)
	for _, name := range names {
		if best == "" && len(typed) > mostSlips && (strings.HasPrefix(name, typed) || strings.HasPrefix(typed, name+"-")) {
			best = name
		}
	}
	if best == "" {
		return otherwise
	}
	return fmt.Sprintf("did you mean %q?", best)
}

// settingError is a fault in the config file or the environment, which help would not explain.
type settingError struct {
	error
}

// explainUsage words a failure to parse the command line.
func explainUsage(err error) string {
	failure, ok := errors.AsType[*kong.ParseError](err)
	if setting, isSetting := errors.AsType[settingError](err); isSetting || !ok {
		return explain(cmp.Or(setting.error, err))
	}
	command := named(failure.Context)
	help := fmt.Sprintf("see `%s --help`", pathOf(command))
	if unread := failure.Context.Path[len(failure.Context.Path)-1].Remainder(); failure.Context.Error != nil && !command.Leaf() && len(unread) > 0 {
		word, _, _ := strings.Cut(unread[0], "=")
		var names []string
		for _, child := range command.Children {
			names = append(names, namesOf(child)...)
		}
		switch flag := strings.TrimPrefix(word, "--"); {
		case !strings.HasPrefix(word, "-"):
			return fmt.Sprintf("unknown command %q; %s", word, didYouMean(word, names, help))
		case command.Parent == nil && slices.Contains(flagNames(command), flag):
			return fmt.Sprintf("put %s after the command; %s", word, help)
		}
	}
	if strings.HasSuffix(err.Error(), "?") {
		return err.Error()
	}
	// Kong names the command before what its Validate said, as the help does after it.
	return strings.TrimPrefix(err.Error(), command.Path()+": ") + "; " + help
}

// explain words an error for a person.
func explain(err error) string {
	if coded, ok := errors.AsType[*connect.Error](err); ok {
		return coded.Message()
	}
	return strings.ReplaceAll(err.Error(), "\n", "; ")
}

// unreadable names a file once, and not the system call that failed on it.
func unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
