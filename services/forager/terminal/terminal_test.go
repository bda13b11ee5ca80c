package terminal_test

import (
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"pgregory.net/rapid"

	"github.com/feedforager/forager/services/forager/terminal"
)

func printed(width int, use func(*terminal.Printer)) string {
	var out strings.Builder
	p := terminal.New(&out, width)
	use(p)
	p.Flush()
	return out.String()
}

func TestASitesTextCannotDriveTheTerminal(t *testing.T) {
	got := printed(0, func(p *terminal.Printer) { p.Line("title: %s", "a\x1b[2J\u009b0m\r\nb\u202ec\a\x9b") })
	if want := "title: a[2J0m  bc\ufffd\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTablesLineUpAndFitTheTerminal(t *testing.T) {
	fill := func(p *terminal.Printer) {
		table := p.Table(terminal.Whole("STATE"), terminal.Extra("N"), terminal.Words("TITLE"), terminal.Address("URL"))
		table.Row("active", "1", "日本語のとても長いタイトル", "https://example.org/blog/feed.xml")
		table.Row("gone", "22", "a\tb", "https://a.org/")
	}
	for width, want := range map[int]string{
		0:  "STATE   N   TITLE                       URL\nactive  1   日本語のとても長いタイトル  https://example.org/blog/feed.xml\ngone    22  a b                         https://a.org/\n",
		46: "STATE   TITLE               URL\nactive  日本語のとても長…   example.org…d.xml\ngone    a b                 https://a.org/\n",
	} {
		if got := printed(width, fill); got != want {
			t.Errorf("at width %d, got:\n%swant:\n%s", width, got, want)
		}
	}
}

func TestAnyTableFitsAndKeepsWhatMustBeWhole(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"abcdefg", "/", "://", "語", "🎉", "👩‍🚀", "🇯🇵", "e\u0301"}), 1, 60),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.OneOf(rapid.Just(0), rapid.IntRange(40, 200)).Draw(t, "width")
		rows := rapid.SliceOfN(rapid.SliceOfN(text, 3, 3), 1, 6).Draw(t, "rows")
		lines := strings.Split(printed(width, func(p *terminal.Printer) {
			table := p.Table(terminal.Whole("ID"), terminal.Address("URL"), terminal.Words("TITLE"))
			for _, row := range rows {
				if table.Row("0123456789ab", row[0], row[1]); len(row[2])%2 == 0 {
					p.Flush()
				}
			}
		}), "\n")
		for i, row := range rows {
			line := lines[i+1]
			cut := !strings.Contains(line, row[0]) || !strings.Contains(line, row[1])
			if !strings.HasPrefix(line, "0123456789ab  ") || width == 0 && cut || width > 0 && uniseg.StringWidth(line) > width {
				t.Fatalf("got %q", line)
			}
		}
	})
}

func TestTextWrapsOnlyOnATerminal(t *testing.T) {
	for width, want := range map[int]string{0: "Note: see https://example.org/a/b or ask\n", 20: "Note: see\n      https://example.org/a/b\n      or ask\n"} {
		if got := printed(width, func(p *terminal.Printer) { p.Wrapped("Note: ", "see https://example.org/a/b or ask") }); got != want {
			t.Errorf("at width %d, got %q", width, got)
		}
	}
}
