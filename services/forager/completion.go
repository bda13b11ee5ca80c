package main

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/feedforager/forager/services/forager/terminal"
)

// The scripts know no command or flag. At each Tab they run `forager __complete WORD...`, which
// prints a word, a tab and its meaning on each line, or leaves files or folders to the shell.
const (
	completeWord = "__complete"
	anyFile      = ":files"
	anyFolder    = ":folders"
)

//go:embed completion
var completionScripts embed.FS

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run(out *terminal.Printer) error {
	script, err := completionScripts.ReadFile("completion/forager." + c.Shell)
	if err == nil {
		_, err = out.Write(script)
	}
	return err
}

// position is where some words have led in the grammar.
type position struct {
	command   *kong.Node
	arguments int
	// awaiting is the flag whose value comes next.
	awaiting   *kong.Flag
	flagsEnded bool
}

func (p *position) advance(word string) {
	child := slices.IndexFunc(p.command.Children, func(child *kong.Node) bool { return slices.Contains(namesOf(child), word) })
	switch {
	case p.awaiting != nil:
		p.awaiting = nil
	case word == "--":
		p.flagsEnded = true
	case word != "-" && p.isFlag(word):
		p.awaiting = p.flagWithValue(word)
	case child >= 0:
		p.command, p.arguments = p.command.Children[child], 0
	default:
		p.arguments++
	}
}

func (p *position) isFlag(word string) bool { return !p.flagsEnded && strings.HasPrefix(word, "-") }

func (p *position) flagWithValue(word string) *kong.Flag {
	for _, flag := range flagsOf(p.command) {
		if word == "--"+flag.Name && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

// complete prints what the last word, which may be empty, could become.
func complete(out io.Writer, root *kong.Node, words []string) {
	if len(words) == 0 {
		return
	}
	at, typed := position{command: root}, words[len(words)-1]
	for _, word := range words[:len(words)-1] {
		at.advance(word)
	}
	if name, value, joined := strings.Cut(typed, "="); joined && at.awaiting == nil && at.flagWithValue(name) != nil {
		at.awaiting, typed = at.flagWithValue(name), value
	}
	for _, offer := range at.offers(typed) {
		if offer.Name == anyFile || offer.Name == anyFolder || strings.HasPrefix(offer.Name, typed) {
			fmt.Fprintln(out, strings.TrimSpace(offer.Name+"\t"+offer.Meaning))
		}
	}
}

func (p *position) offers(typed string) (offers []terminal.Term) {
	switch arguments := p.command.Positional; {
	case p.awaiting != nil:
		return valuesOf(p.awaiting.Value)
	case p.isFlag(typed):
		for _, flag := range flagsOf(p.command) {
			offers = append(offers, terminal.Term{Name: "--" + flag.Name, Meaning: firstSentence(flag.Help)})
		}
	case p.arguments < len(arguments):
		return valuesOf(arguments[p.arguments])
	case len(arguments) > 0 && arguments[len(arguments)-1].IsSlice():
		return valuesOf(arguments[len(arguments)-1])
	}
	for _, child := range p.command.Children {
		for _, name := range namesOf(child) {
			offers = append(offers, terminal.Term{Name: name, Meaning: firstSentence(child.Help)})
		}
	}
	return offers
}

// valuesOf reads a value's enum, or its suggest tag where other spellings are allowed too.
func valuesOf(value *kong.Value) (offers []terminal.Term) {
	switch value.Tag.PlaceHolder {
	case "FILE":
		return []terminal.Term{{Name: anyFile}}
	case "DIR":
		return []terminal.Term{{Name: anyFolder}}
	}
	for word := range strings.FieldsFuncSeq(value.Enum+value.Tag.Get("suggest"), func(r rune) bool { return r == ',' }) {
		offers = append(offers, terminal.Term{Name: word})
	}
	return offers
}

func firstSentence(text string) string {
	first, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(first, ".")
}
