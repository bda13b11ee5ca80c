package ids_test

import (
	"testing"

	"github.com/feedforager/forager/pkg/ids"
)

// Apps store these ids, so they must never change.
func TestIDsAreFixed(t *testing.T) {
	feed := ids.URL("https://example.org/feed")
	for got, want := range map[string]string{
		feed: "qynw7w9nn4nyybwhyhyk7nsh", ids.Entry(feed, 42): "90j14gzgs1jkmgmswsyn8wne", ids.WithCredential(feed, []byte("key"), "user", "password"): "qynw7w9nn4nyybwhyhyk7nsh-bag91hsw35ajfh63gyr8zq6r",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPartsAndKeysKeepIDsApart(t *testing.T) {
	feed := ids.URL("https://example.org/feed")
	private := ids.WithCredential(feed, []byte("key"), "ab", "c")
	if ids.Derive("ab", "c") == ids.Derive("a", "bc") || private == ids.WithCredential(feed, []byte("other"), "ab", "c") {
		t.Error("different inputs share an id")
	}
	if !ids.IsFeed(feed) || !ids.IsFeed(private) || ids.IsFeed("example.org") {
		t.Error("ids are not told from URLs")
	}
}

func TestIDsOfOneHostSortTogether(t *testing.T) {
	feed, page, elsewhere := ids.URL("https://example.org/feed"), ids.Page("http://example.org/about"), ids.URL("https://example.net/feed")
	if feed[:4] != page[:4] || feed[:4] == elsewhere[:4] || feed == ids.Page("https://example.org/feed") {
		t.Errorf("got %s, %s and %s", feed, page, elsewhere)
	}
}
