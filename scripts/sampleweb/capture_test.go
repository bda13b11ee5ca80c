package sampleweb

import (
	"strings"
	"testing"
)

func TestCaptureNamesNoAddressToMoveTo(t *testing.T) {
	capture, err := NewCapture([]byte("<rss><channel><itunes:new-feed-url>\nhttps://real.example/feed</itunes:new-feed-url><title>Kept</title><item></item></channel></rss>"))
	if err != nil || strings.Contains(capture.beforeDate, "real.example") || !strings.Contains(capture.beforeDate, "<channel><title>Kept") {
		t.Fatalf("got %+v and %v", capture, err)
	}
}
