// Package keywords ranks the words and phrases that say what a text is about. It
// knows no other text, so it goes by repetition, position, capitals and stop words.
package keywords

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/feedforager/forager/pkg/feed/sanitise"
)

const (
	// Max is the most keywords that a text gets.
	Max = 20
	// maxTextBytes is how much of a text is read.
	maxTextBytes = 32 << 10
	// leadWords is how far into the text a term counts as early.
	leadWords = 80
	// minScore keeps out a word that is merely there, or a vague phrase.
	minScore = 1.1
)

// Document is what a page says.
type Document struct {
	Title, Description, Text string
	// Language is a BCP 47 tag, or empty.
	Language string
	// Topics are the keywords that the page claims. They count only where it also uses them.
	Topics []string
	// IsSite recognises the site's own name.
	IsSite func(string) bool
}

// Rank returns the keywords of doc in lower case, the most telling first.
func Rank(doc Document) []string {
	lang := languageOf(doc.Language)
	terms := newTally(lang)
	seen := map[string]bool{}
	for paragraph := range strings.Lines(sanitise.Clip(doc.Text, maxTextBytes)) {
		if paragraph = strings.TrimSpace(paragraph); !seen[paragraph] {
			seen[paragraph] = true
			terms.read(paragraph, inText)
		}
	}
	terms.read(doc.Title, inTitle)
	terms.read(doc.Description, inDescription)
	for _, topic := range doc.Topics {
		terms.claim(topic)
	}
	return choose(ranked(terms.candidates()), doc.IsSite)
}

func ranked(terms []*term) []*term {
	for _, t := range terms {
		t.score = t.weigh()
	}
	for _, t := range terms {
		// People are named once in full, and by their surname from then on.
		if t.isName() && t.length == 2 && t.tail.isProper() && t.firstAt == t.tail.firstAt {
			t.score = max(t.score, t.tail.weigh()*1.01)
		}
	}
	slices.SortStableFunc(terms, func(a, b *term) int { return cmp.Compare(b.score, a.score) })
	return terms
}

func (t *term) weigh() float64 {
	score := math.Pow(max(float64(t.count), 0.5), 0.75)
	boost := func(applies bool, factor float64) {
		if applies {
			score *= factor
		}
	}
	boost(t.places&inTitle != 0, 2.2)
	boost(t.places&inDescription != 0, 1.3)
	boost(t.places&inLead != 0, 1.25)
	boost(t.claimed, 1.8)
	boost(t.isProper(), 1.25)
	boost(t.length > 1 && !t.unspaced, 1.7)
	boost(t.unspaced && t.length > 2, 1.3)
	boost(t.weak, 0.3)
	return score
}

// choose takes the best terms that add something to those before them.
func choose(terms []*term, isSite func(string) bool) []string {
	var chosen []*term
	var keywords []string
	for _, t := range terms {
		if len(chosen) == Max || t.score < minScore {
			break
		}
		if !slices.ContainsFunc(chosen, t.repeats) && (t.places&inTitle != 0 || !isSite(t.text)) {
			chosen, keywords = append(chosen, t), append(keywords, t.text)
		}
	}
	return keywords
}

// repeats reports whether t is part of a better term, or mostly the same words.
func (t *term) repeats(better *term) bool {
	shared := 0
	for part := t; part != nil; part = part.head {
		for inner := part; inner != nil; inner = inner.tail {
			if strings.Contains(better.key, inner.key) {
				shared = max(shared, inner.length)
			}
		}
	}
	return shared == t.length || shared >= 2 && (!t.unspaced || shared < better.length || t.length == shared+1)
}
