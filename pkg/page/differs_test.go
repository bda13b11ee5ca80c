package page_test

import (
	"testing"

	"github.com/feedforager/forager/pkg/page"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func TestOnlyEditsToTheWordsAreAChange(t *testing.T) {
	for _, c := range []struct {
		before, after string
		differs       bool
	}{
		{"The ferry sails.", "The ferry sinks.", true},
		{"The fare is 12 euros.", "The fare is 14 euros.", true},
		{"Doors open at 19:30.", "Doors open at 20:00.", true},
		{"It sank 10 years ago.", "It sank 20 years ago.", true},
		{"See https://a.example/old", "See https://a.example/new", true},
		{"It’s  late", "It's\nlate", false},
		{"1,204 views · 3 comments", "1,377 views · 12 comments", false},
		{"Posted by Ann 5 minutes ago", "Posted by Ann an hour ago", false},
		{"Updated just now", "Updated 2h ago", false},
		{"vor 3 Stunden", "vor 2 Tagen", false},
		{"3分钟前 阅读 120", "2小时前 阅读 450", false},
		{"Server time: 2026-03-04 09:30:11", "Server time: 2026-03-11 17:02:45", false},
		{"The time is now 9:30 am", "The time is now 5:02 pm", false},
		{"Page generated in 0.031 seconds", "Page generated in 0.2 seconds", false},
		{"14 people online", "9 people online", false},
		{"You are visitor number 1041", "You are visitor number 1187", false},
		{"Get https://a.example/f?token=a1", "Get https://a.example/f?token=b2", false},
	} {
		text := func(line string) *foragerv1.Page {
			return &foragerv1.Page{Text: sentence + "\n\n" + line + "\n\n" + sentence}
		}
		want(t, c.before+" → "+c.after, page.Differs(text(c.before), text(c.after)), c.differs)
	}
}

func TestTitleAddressesAndNoindexAreAChange(t *testing.T) {
	type p = foragerv1.Page
	for name, c := range map[string]struct {
		before, after *p
		differs       bool
	}{
		"first reading": {nil, &p{}, true},
		"title":         {&p{Title: "Tides"}, &p{Title: "Tide tables"}, true},
		"noindex":       {&p{}, &p{Noindex: true}, true},
		"path":          {&p{Url: address}, &p{Url: address + "/2"}, true},
		"host":          {&p{Url: "https://a.example/"}, &p{Url: "https://www.a.example/"}, true},
		"record":        {&p{Url: address + "?id=1"}, &p{Url: address + "?id=2"}, true},
		"canonical":     {&p{}, &p{CanonicalUrl: address}, true},
		"session":       {&p{CanonicalUrl: address + "?sessionid=1"}, &p{CanonicalUrl: address + "?sessionid=2"}, false},
		"image token":   {&p{ImageUrl: address + "?s=1", ContentHtml: "<img src=1>"}, &p{ImageUrl: address + "?s=2", ContentHtml: "<img src=2>"}, false},
	} {
		want(t, name, page.Differs(c.before, c.after), c.differs)
	}
}
