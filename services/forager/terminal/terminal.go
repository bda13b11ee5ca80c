// Package terminal prints for people and for programs. Whatever a site or a
// user wrote is printed as text: it cannot move the cursor or start a line.
package terminal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/apijson"
)

// Printer buffers output. A failed write is reported by Flush.
type Printer struct {
	*bufio.Writer
	// width is the terminal's, or 0 if the output is not one.
	width int
	// table is the latest, whose rows may still be held.
	table *Table
}

// New returns a printer whose tables and wrapped text fit width, unless that is 0.
func New(out io.Writer, width int) *Printer {
	return &Printer{Writer: bufio.NewWriterSize(out, 64<<10), width: width}
}

// Stdout returns a printer for standard output.
func Stdout() *Printer { return New(os.Stdout, Width()) }

// Width returns the columns of standard output, or 0 if it is not a terminal.
func Width() int {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// Flush writes out all that has been printed.
func (p *Printer) Flush() error {
	p.table.release()
	return p.Writer.Flush()
}

// Line prints one line.
func (p *Printer) Line(format string, args ...any) {
	p.table.release()
	fmt.Fprintln(p, Plain(fmt.Sprintf(format, args...)))
}

// JSON prints a message as one line.
func (p *Printer) JSON(message proto.Message) error {
	data, err := apijson.Compact(message)
	if err == nil {
		_, err = p.Write(append(data, '\n'))
	}
	return err
}

// Warn prints one line on standard error.
func Warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "forager:", Plain(fmt.Sprintf(format, args...)))
}

// Plain replaces the characters that a terminal would act on.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text)
}

// Relative words a time that is still to come.
func Relative(at, now time.Time) string {
	switch wait := at.Sub(now); {
	case wait < time.Second:
		return "now"
	case wait < 90*time.Second:
		return fmt.Sprintf("in %.0f s", wait.Seconds())
	case wait < 90*time.Minute:
		return fmt.Sprintf("in %.0f min", wait.Minutes())
	case wait < 48*time.Hour:
		return fmt.Sprintf("in %.1f h", wait.Hours())
	default:
		return fmt.Sprintf("in %.0f days", wait.Hours()/24)
	}
}

// Progress is a bar on standard error, drawn only if that is a terminal.
type Progress struct {
	total   int
	visible bool
}

// NewProgress returns a bar for total steps.
func NewProgress(total int) Progress {
	p := Progress{total: total, visible: total > 0 && term.IsTerminal(int(os.Stderr.Fd()))}
	p.Show(0)
	return p
}

// Show redraws the bar.
func (p Progress) Show(done int) {
	const cells = 30
	if p.visible {
		filled := cells * done / p.total
		fmt.Fprintf(os.Stderr, "\r[%s%s] %d of %d", strings.Repeat("#", filled), strings.Repeat("-", cells-filled), done, p.total)
	}
}

// Done erases the bar.
func (p Progress) Done() {
	if p.visible {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
