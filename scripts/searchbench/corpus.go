package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
)

const (
	entriesPerFeed = 100
	vocabulary     = 500_000
	// One feed in podcastShare is a podcast.
	podcastShare = 20
	// Texts are dated over the years before lastDay.
	years = 3
)

var (
	lastDay   = time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC)
	languages = [...]string{"en", "en-US", "en", "de", "en", "en-GB", "fr", "en", "pt-BR", "en", "es"}
	syllables = strings.Fields(`ba be bi bo da de di do fa fe ga go ka ki ko la le li lo lu ma me mi mo na ne ni no pa pe ra re ri ro sa se si ta te to`)
)

// spell returns the word of a rank in the vocabulary. Common words are short.
func spell(rank int) (word string) {
	for rank++; rank > 0; rank = (rank - 1) / len(syllables) {
		word += syllables[(rank-1)%len(syllables)]
	}
	return word
}

// text is an entry or a page, as the ranks of its words.
type text struct {
	title, body []int
	date        time.Time
}

// compose returns the same text for the same numbers. Words follow Zipf's law, and lengths are log-normal.
func compose(source, nth int, medianWords float64) text {
	random := rand.New(rand.NewPCG(uint64(source), uint64(nth)))
	zipf := rand.NewZipf(random, 1.1, 2.7, vocabulary-1)
	draw := func(n int) []int {
		ranks := make([]int, n)
		for i := range ranks {
			ranks[i] = int(zipf.Uint64())
		}
		return ranks
	}
	return text{
		title: draw(4 + random.IntN(8)),
		body:  draw(10 + int(medianWords*math.Exp(0.8*random.NormFloat64()))),
		date:  lastDay.Add(-time.Duration(random.Int64N(years*365*24*3600)) * time.Second),
	}
}

func entryText(feed, nth int) text { return compose(feed, nth, 140) }

func pageText(page int) text { return compose(page, -1, 600) }

func spellAll(ranks []int) string {
	words := make([]string, len(ranks))
	for i, rank := range ranks {
		words[i] = spell(rank)
	}
	return strings.Join(words, " ")
}

func (t text) html() string {
	const paragraphWords = 50
	var html strings.Builder
	for at := 0; at < len(t.body); at += paragraphWords {
		fmt.Fprintf(&html, "<p>%s.</p>", spellAll(t.body[at:min(at+paragraphWords, len(t.body))]))
	}
	return html.String()
}

func languageOf(feed int) string { return languages[feed%len(languages)] }

func feedPath(feed int) string { return fmt.Sprintf("/feeds/%d", feed) }

func pagePath(page int) string { return fmt.Sprintf("/pages/%d", page) }

func serveFeed(feed int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/rss+xml")
		fmt.Fprintf(w, `<rss version="2.0"><channel><title>Feed %d</title><language>%s</language>`, feed, languageOf(feed))
		for nth := range entriesPerFeed {
			t := entryText(feed, nth)
			fmt.Fprintf(w, `<item><title>%s</title><link>https://example.org/%d/%d</link><pubDate>%s</pubDate><description><![CDATA[%s]]></description>`,
				spellAll(t.title), feed, nth, t.date.Format(time.RFC1123Z), t.html())
			if feed%podcastShare == 0 {
				fmt.Fprintf(w, `<enclosure url="https://example.org/%d/%d.mp3" type="audio/mpeg" length="1"/>`, feed, nth)
			}
			fmt.Fprint(w, `</item>`)
		}
		fmt.Fprint(w, `</channel></rss>`)
	}
}

func servePage(page int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		t := pageText(page)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprintf(w, `<!doctype html><html lang="en"><title>%s</title><body><article>%s</article></html>`, spellAll(t.title), t.html())
	}
}
