package gate

import (
	"net/http"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

func TestWhichCachedCopyACrawlerMayUse(t *testing.T) {
	now := time.Now()
	stored := func(crawler string, status int32, age time.Duration) *recordsv1.Response {
		at := timestamppb.New(now.Add(-age))
		return &recordsv1.Response{Crawler: crawler, Status: status, Requested: at, Received: at}
	}
	negotiated := stored("other", 200, time.Second)
	negotiated.Accept = "application/rss+xml"
	h := hop{crawler: "own", header: http.Header{"Accept": {"text/html"}}, purpose: purpose{ttl: time.Hour, errorTTL: time.Minute}}
	for name, c := range map[string]struct {
		shared, own *recordsv1.Response
		want        int32
	}{
		"another's copy":                      {stored("other", 200, time.Minute), nil, 200},
		"another's copy, too old for us":      {stored("other", 200, 2*time.Hour), nil, 0},
		"another's copy of another type":      {negotiated, nil, 0},
		"another's copy after a server error": {stored("other", 200, time.Second), stored("own", 500, 9*time.Second), 200},
		"another's copy after a refusal":      {stored("other", 200, time.Second), stored("own", 403, 9*time.Second), 403},
		"another's copy after an old refusal": {stored("other", 200, time.Second), stored("own", 403, 48*time.Hour), 0},
		"our own copy after a refusal":        {stored("own", 200, time.Second), stored("own", 403, time.Hour), 200},
	} {
		if got := h.choose(c.shared, c.own, now).GetStatus(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
