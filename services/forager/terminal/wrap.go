package terminal

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"
)

// leastMeaning is the narrowest column in which a term's meaning is put beside it.
const leastMeaning = 40

// Wrapped prints text after a label. On a terminal it breaks at spaces, so that a URL can still be copied.
func (p *Printer) Wrapped(label, text string) {
	if p.width == 0 {
		p.Line("%s%s", label, text)
		return
	}
	p.fill(label, strings.Fields(Plain(text)), strings.Repeat(" ", len(label)), "")
}

// Command prints a shell command, continued before a flag or a URL where it would not fit.
func (p *Printer) Command(indent, command string) {
	pieces := strings.Split(strings.NewReplacer(" --", "\n--", " > ", "\n> ", " https:", "\nhttps:").Replace(command), "\n")
	p.fill(indent, pieces, indent+"    ", ` \`)
}

// fill joins pieces with spaces. A line that it breaks ends in mark, and the next starts with indent.
func (p *Printer) fill(line string, pieces []string, indent, mark string) {
	used := len(line)
	for i, piece := range pieces {
		width, reserved := uniseg.StringWidth(piece), len(mark)
		if i == len(pieces)-1 {
			reserved = 0
		}
		switch {
		case i == 0:
			line, used = line+piece, used+width
		case used+1+width+reserved > p.width:
			p.Line("%s%s", line, mark)
			line, used = indent+piece, len(indent)+width
		default:
			line, used = line+" "+piece, used+1+width
		}
	}
	p.Line("%s", line)
}

// Term is a name and what it means.
type Term struct {
	Name, Meaning string
}

// Terms prints each meaning beside its name, or under it if names of this length leave too little room.
func (p *Printer) Terms(longest int, terms []Term) {
	for _, term := range terms {
		label := fmt.Sprintf("  %-*s  ", longest, term.Name)
		if p.width-len(label) < leastMeaning {
			p.Line("  %s", term.Name)
			label = "      "
		}
		p.Wrapped(label, term.Meaning)
	}
}
