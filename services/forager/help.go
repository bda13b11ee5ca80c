package main

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/feedforager/forager/services/forager/terminal"
)

const (
	pipedHelpWidth = 80
	mostHelpWidth  = 100
)

// examplesFile is pairs of lines: a comment, and a command.
//
//go:embed examples.txt
var examplesFile string

type example struct {
	comment, line string
}

// examplesOf returns the examples that run a command or one of its subcommands.
func examplesOf(command *kong.Node) (found []example) {
	lines := strings.FieldsFunc(examplesFile, func(r rune) bool { return r == '\n' || r == '\r' })
	for pair := range slices.Chunk(lines, 2) {
		if slices.ContainsFunc(namesOf(command), func(name string) bool {
			return strings.Contains(pair[1]+" ", pathOf(command.Parent)+" "+name+" ")
		}) {
			found = append(found, example{pair[0], pair[1]})
		}
	}
	return found
}

func namesOf(command *kong.Node) []string { return append([]string{command.Name}, command.Aliases...) }

// pathOf returns a command as it is typed. Kong's own paths list the aliases too.
func pathOf(command *kong.Node) string {
	if command.Parent == nil {
		return command.Name
	}
	return pathOf(command.Parent) + " " + command.Name
}

// named returns the last command that the arguments name.
func named(parsed *kong.Context) *kong.Node {
	command := parsed.Model.Node
	for _, step := range parsed.Path {
		if step.Command != nil && (step.Command != command.DefaultCmd || slices.Contains(parsed.Args, step.Command.Name)) {
			command = step.Command
		}
	}
	return command
}

// flagsOf returns the flags that may follow a command.
func flagsOf(command *kong.Node) []*kong.Flag {
	levels := cmp.Or(command.DefaultCmd, command).AllFlags(true)
	slices.Reverse(levels)
	return slices.Concat(levels...)
}

func showHelp(_ kong.HelpOptions, parsed *kong.Context) error {
	out := terminal.New(parsed.Stdout, min(cmp.Or(terminal.Width(), pipedHelpWidth), mostHelpWidth))
	printHelp(out, named(parsed))
	return out.Flush()
}

func printHelp(out *terminal.Printer, command *kong.Node) {
	out.Wrapped("", strings.TrimSpace(command.Help+" "+command.Detail))
	out.Line("")
	out.Wrapped("Usage: ", usage(command))
	var lists sections
	for _, argument := range command.Positional {
		lists.add("Arguments", argument.Summary(), argument.Help)
	}
	for _, child := range command.Children {
		lists.add(groupTitle(child.Group, "Commands"), strings.Join(namesOf(child), ", "), child.Help)
	}
	if command.Parent == nil {
		lists.print(out)
		out.Line("")
		out.Wrapped("", "Start with `forager serve`, then `forager subscribe URL`. For a command's flags and examples, run `forager help COMMAND`.")
		return
	}
	lists.print(out)
	out.Line("")
	out.Line("Examples:")
	for _, example := range examplesOf(command) {
		out.Wrapped("  ", example.comment)
		out.Command("  ", example.line)
	}
	printFlags(out, flagsOf(command))
}

func usage(command *kong.Node) string {
	words := []string{pathOf(command)}
	if command.DefaultCmd != nil {
		words = append(words, "[<command>]")
	} else if !command.Leaf() {
		words = append(words, "<command>")
	}
	for _, argument := range command.Positional {
		words = append(words, argument.Summary())
	}
	for _, flag := range command.Flags {
		if flag.Required {
			words = append(words, flagUsage(flag))
		}
	}
	return strings.Join(append(words, "[flags]"), " ")
}

func printFlags(out *terminal.Printer, flags []*kong.Flag) {
	var lists sections
	for _, flag := range flags {
		meaning := flag.Help
		if flag.Default != "" {
			meaning += " Default: " + flag.Default + "."
		}
		if flag.Name != "help" {
			lists.add(groupTitle(flag.Group, "Flags"), flagUsage(flag), meaning)
		}
	}
	lists.print(out)
}

func flagUsage(flag *kong.Flag) string {
	if flag.IsBool() {
		return "--" + flag.Name
	}
	return "--" + flag.Name + " " + cmp.Or(flag.PlaceHolder, strings.ToUpper(flag.Name[strings.LastIndex(flag.Name, "-")+1:]))
}

func groupTitle(group *kong.Group, otherwise string) string {
	if group == nil {
		return otherwise
	}
	return group.Title
}

// sections are lists of terms under titles, in the order of first use.
type sections []section

type section struct {
	title string
	terms []terminal.Term
}

func (s *sections) add(title, name, meaning string) {
	at := slices.IndexFunc(*s, func(other section) bool { return other.title == title })
	if at < 0 {
		at, *s = len(*s), append(*s, section{title: title})
	}
	(*s)[at].terms = append((*s)[at].terms, terminal.Term{Name: name, Meaning: meaning})
}

func (s *sections) print(out *terminal.Printer) {
	longest := 0
	for _, section := range *s {
		for _, term := range section.terms {
			longest = max(longest, len(term.Name))
		}
	}
	for _, section := range *s {
		out.Line("")
		out.Line("%s:", section.title)
		out.Terms(longest, section.terms)
	}
}
