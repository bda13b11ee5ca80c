package search

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/feedforager/forager/pkg/feed/sanitise"
)

const (
	// snippetChars is a snippet's length, and leadChars how much of that may come before the match.
	snippetChars = 200
	leadChars    = 50
	ellipsis     = "…"
)

// stretch is a part of a text, in bytes.
type stretch struct{ start, end int }

// match is where a text has one of a query's phrases.
type match struct {
	stretch
	phrase int
}

// reading is a text with its words.
type reading struct {
	text   string
	prints prints
	// places has one for each print.
	places []stretch
}

func readText(text string) reading {
	r := reading{text: text}
	for w := range words(text) {
		for r.prints = r.prints.with(w); len(r.places) < r.prints.len(); {
			r.places = append(r.places, stretch{w.start, w.end})
		}
	}
	return r
}

// snippet returns the part of a text that has the most of a query, plain and as HTML.
func (q query) snippet(r reading) (plain, html string) {
	text, places := r.text, r.places
	var matches []match
	for i, p := range q.wanted {
		for at := range r.prints.places(p.prints) {
			matches = append(matches, match{stretch{places[at].start, places[at+p.prints.len()-1].end}, i})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.start - b.start })
	shown := around(text, places, richest(matches, len(q.wanted)))

	var marked []byte
	at := shown.start
	for _, m := range matches {
		if start, end := max(m.start, at), min(m.end, shown.end); start < end {
			marked = append(sanitise.AppendEscaped(marked, text[at:start]), "<mark>"...)
			marked = append(sanitise.AppendEscaped(marked, text[start:end]), "</mark>"...)
			at = end
		}
	}
	marked = sanitise.AppendEscaped(marked, text[at:shown.end])
	finish := func(s string) string {
		s = sanitise.Line(strings.ReplaceAll(s, string(fieldBreak), " "))
		if shown.start > 0 {
			s = ellipsis + s
		}
		if shown.end < len(text) {
			s += ellipsis
		}
		return s
	}
	return finish(text[shown.start:shown.end]), finish(string(marked))
}

// richest returns the start of the first match that has the most different phrases close after it.
func richest(matches []match, phrases int) (start int) {
	counts := make([]int, phrases)
	best, different, next := 0, 0, 0
	for _, first := range matches {
		for ; next < len(matches) && matches[next].start < first.start+snippetChars-leadChars; next++ {
			if counts[matches[next].phrase]++; counts[matches[next].phrase] == 1 {
				different++
			}
		}
		if different > best {
			best, start = different, first.start
		}
		if counts[first.phrase]--; counts[first.phrase] == 0 {
			different--
		}
	}
	return start
}

// around returns a snippet's worth of text about a place, in whole words if it can.
func around(text string, words []stretch, place int) stretch {
	shown, chars := stretch{place, place}, 0
	for ; chars < leadChars && shown.start > 0; chars++ {
		char, size := utf8.DecodeLastRuneInString(text[:shown.start])
		if char == fieldBreak {
			break
		}
		shown.start -= size
	}
	for ; chars < snippetChars && shown.end < len(text); chars++ {
		_, size := utf8.DecodeRuneInString(text[shown.end:])
		shown.end += size
	}
	for _, w := range words {
		if w.start < shown.start && shown.start < w.end {
			shown.start = min(w.end, place)
		}
		if place < w.start && w.start < shown.end && shown.end < w.end {
			shown.end = w.start
		}
	}
	return shown
}
