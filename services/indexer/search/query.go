package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/feedforager/forager/pkg/feed/sanitise"
)

const (
	// A query is read up to so many bytes, and so many words or phrases.
	maxQueryBytes = 1000
	maxTerms      = 32
	// maxLookups is how many of a query's tokens the index is asked for. The prints check the rest.
	maxLookups = 12
	quotes     = `"“”„«»「」＂`
)

// phrase is one or more words in a row.
type phrase struct {
	prints prints
	// tokens are in every document that has the phrase.
	tokens []string
}

func newPhrase(text string) (p phrase) {
	var pairs []string
	p.prints = analyse(text, func(token []byte, pair bool) {
		if pair {
			pairs = append(pairs, string(token))
		} else {
			p.tokens = append(p.tokens, string(token))
		}
	})
	// A pair that spells out its characters takes their place.
	p.tokens = append(slices.DeleteFunc(p.tokens, func(token string) bool {
		return slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, token) || strings.HasSuffix(pair, token) })
	}), pairs...)
	return p
}

// query is the phrases that a document must have, and those that it must not.
type query struct {
	wanted, unwanted []phrase
	// whole is all that is wanted as one phrase.
	whole prints
}

// parseQuery takes any text. What stands in quotes or between spaces is a phrase, so
// "e-mail" is one; a minus before it excludes it; and a quote left open runs to the end.
func parseQuery(text string) (q query) {
	for text = sanitise.Clip(text, maxQueryBytes); text != "" && len(q.wanted)+len(q.unwanted) < maxTerms; {
		rest, excluded := strings.CutPrefix(strings.TrimLeftFunc(text, endsTerm), "-")
		var term string
		if first, size := utf8.DecodeRuneInString(rest); isQuote(first) {
			term, text = cutBefore(rest[size:], isQuote)
			_, size = utf8.DecodeRuneInString(text)
			text = text[size:]
		} else {
			term, text = cutBefore(rest, func(r rune) bool { return endsTerm(r) || isQuote(r) })
		}
		switch p := newPhrase(term); {
		case len(p.prints) == 0:
		case excluded:
			q.unwanted = append(q.unwanted, p)
		default:
			q.wanted, q.whole = append(q.wanted, p), append(q.whole, p.prints...)
		}
	}
	return q
}

func isQuote(r rune) bool { return strings.ContainsRune(quotes, r) }

// endsTerm includes the punctuation that does the work of a space in Chinese and Japanese.
func endsTerm(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("、。，；！？", r)
}

func cutBefore(text string, ends func(rune) bool) (before, rest string) {
	if at := strings.IndexFunc(text, ends); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// lookups returns tokens that every match has, and tokens that none has.
func (q query) lookups() (all, none []string) {
	for _, p := range q.wanted {
		all = append(all, p.tokens...)
	}
	for _, p := range q.unwanted {
		if p.prints.len() == 1 {
			none = append(none, p.tokens...)
		}
	}
	// Longer words tend to be rarer.
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	all = slices.Compact(all)
	return all[:min(len(all), maxLookups)], none[:min(len(none), maxLookups)]
}

// A score is the sum of these parts, each earned in full or in part.
const (
	// titledScore, for a title that has the whole query, is more than all the others together.
	titledScore = 1.0
	titleScore  = 0.5
	bodyScore   = 0.35
	// adjacentScore is for a query's words standing in a row, as they were typed.
	adjacentScore = 0.15

	// usualWords is the length of text at which one occurrence earns about half of bodyScore.
	usualWords = 200
)

// score returns 0 unless a document matches. It depends on no other document, so it holds from page to page.
func (q query) score(title, body prints) float64 {
	for _, p := range q.unwanted {
		if title.count(p.prints)+body.count(p.prints) > 0 {
			return 0
		}
	}
	// Repeats count for less and less, and for less in a long text, as in BM25.
	damping := 0.3 + 0.9*float64(body.len())/usualWords
	score, titled := 0.0, true
	for _, p := range q.wanted {
		inTitle, inBody := title.count(p.prints), float64(body.count(p.prints))
		if inTitle > 0 {
			// The more of the title the query is, the better.
			score += titleScore * (0.75 + 0.25*min(1, float64(q.whole.len())/float64(title.len())))
		} else if titled = false; inBody == 0 {
			return 0
		}
		score += bodyScore * inBody / (inBody + damping)
	}
	score /= float64(len(q.wanted))
	if len(q.wanted) > 1 && title.count(q.whole)+body.count(q.whole) > 0 {
		score += adjacentScore
	}
	if titled {
		score += titledScore
	}
	const precision = 1e6
	return math.Ceil(score*precision) / precision
}
