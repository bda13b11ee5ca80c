package sampleweb

import (
	"errors"
	"regexp"
)

var (
	firstEntryPattern = regexp.MustCompile(`<(item|entry)[\s>]`)
	// movePattern is what would send a fetcher to the real site.
	movePattern       = regexp.MustCompile(`(?is)<(\w+:)?new-feed-url[\s>].*?new-feed-url\s*>`)
	buildDatePatterns = map[Format]*regexp.Regexp{
		RSS:  regexp.MustCompile(`<lastBuildDate>[^<]*</lastBuildDate>`),
		Atom: regexp.MustCompile(`<updated>[^<]*</updated>`),
	}
)

// Capture is a real feed's document, cut where a build date and new entries go,
// so that it can be served as a living Feed. Many feeds may share one.
type Capture struct {
	format                         Format
	beforeDate, afterDate, entries string
}

// NewCapture cuts an RSS or Atom document that has an entry and an encoding
// compatible with ASCII. It does not check that the document is well-formed.
func NewCapture(document []byte) (*Capture, error) {
	text := movePattern.ReplaceAllString(string(document), "")
	first := firstEntryPattern.FindStringSubmatchIndex(text)
	if first == nil {
		return nil, errors.New("no RSS item or Atom entry in the document")
	}
	capture := &Capture{format: RSS, beforeDate: text[:first[0]], entries: text[first[0]:]}
	if text[first[2]:first[3]] == "entry" {
		capture.format = Atom
	}
	head := capture.beforeDate
	if date := buildDatePatterns[capture.format].FindStringIndex(head); date != nil {
		capture.beforeDate, capture.afterDate = head[:date[0]], head[date[1]:]
	}
	return capture, nil
}
