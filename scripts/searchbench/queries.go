package main

import (
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// target is a text that a query is made to match, so that no query may come back empty.
type target struct {
	text
	random *rand.Rand
	feed   int
	site   *install
}

// word returns one of the text's words at random, which is most often a common one.
func (t target) word() string { return spell(t.body[t.random.IntN(len(t.body))]) }

// distinct returns one of the text's different words, by where it stands from the most common, 0, to the rarest, 1.
func (t target) distinct(from, to float64) string {
	ranks := slices.Compact(slices.Sorted(slices.Values(t.body)))
	return spell(ranks[int((from+(to-from)*t.random.Float64())*float64(len(ranks)))])
}

func (t target) common() string { return t.distinct(0, 0.1) }

func (t target) middling() string { return t.distinct(0.3, 0.7) }

func (t target) phrase(words int) string {
	at := t.random.IntN(len(t.body) - words)
	return `"` + spellAll(t.body[at:at+words]) + `"`
}

// absent returns the most common word that the text lacks.
func (t target) absent() string {
	rank := 0
	for slices.Contains(t.body, rank) || slices.Contains(t.title, rank) {
		rank++
	}
	return spell(rank)
}

type request = foragerv1.SearchRequest

// mix has each kind of query, which are asked equally often.
var mix = []struct {
	name string
	make func(target) *request
}{
	{"a rare word", func(t target) *request { return &request{Query: t.distinct(0.9, 1)} }},
	{"a middling word", func(t target) *request { return &request{Query: t.middling()} }},
	{"a common word", func(t target) *request { return &request{Query: t.common()} }},
	{"two words", func(t target) *request { return &request{Query: t.word() + " " + t.word()} }},
	{"three words", func(t target) *request { return &request{Query: t.word() + " " + t.word() + " " + t.word()} }},
	{"a phrase", func(t target) *request { return &request{Query: t.phrase(2 + t.random.IntN(2))} }},
	{"an exclusion", func(t target) *request { return &request{Query: t.word() + " -" + t.absent()} }},
	{"in a feed", func(t target) *request { return &request{Query: t.word(), Feed: t.site.urls[feedPath(t.feed)]} }},
	{"in a language", func(t target) *request { return &request{Query: t.word(), Language: languageOf(t.feed)} }},
	{"in a month", func(t target) *request {
		return &request{Query: t.word(), Since: timestamppb.New(t.date.AddDate(0, 0, -15)), Until: timestamppb.New(t.date.AddDate(0, 0, 15))}
	}},
	{"among pages", func(t target) *request {
		t.text = pageText(t.random.IntN(t.site.pages))
		return &request{Query: t.word(), Kind: new(foragerv1.SearchResult_page)}
	}},
}

// app follows one feed in so many.
type app struct {
	name  string
	every int
}

// apps are those that ask. Each follows the first feed, which is the oldest in the index.
var apps = []app{{"large", 1}, {"medium", 30}, {"small", 2500}}

func (a app) target(site *install, random *rand.Rand) target {
	feed := random.IntN(site.feeds) / a.every * a.every
	return target{text: entryText(feed, random.IntN(entriesPerFeed)), random: random, feed: feed, site: site}
}
