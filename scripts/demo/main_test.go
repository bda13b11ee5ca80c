package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestDemoPrintsAnEntryAndStopsCleanly(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	screen, out := io.Pipe()
	go func() { out.CloseWithError(run(ctx, out, time.Minute)) }()

	shown, console := false, ""
	lines := bufio.NewScanner(screen)
	for lines.Scan() {
		t.Log(lines.Text())
		if address, found := strings.CutPrefix(lines.Text(), "Open the console at "); found {
			console = address
		}
		if !shown && strings.Contains(lines.Text(), "entry.created") && strings.Contains(lines.Text(), sites[0].title) {
			shown = true
			if overview := get(t, console); !strings.Contains(overview, sites[0].title) {
				t.Errorf("the console does not show the entry:\n%s", overview)
			}
			interrupt()
		}
	}
	if err := lines.Err(); err != nil || !shown {
		t.Errorf("entry shown: %v; the demo ended with %v", shown, err)
	}
}

func get(t *testing.T, url string) string {
	response, err := http.Get(url)
	if err != nil {
		t.Error(err)
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // A short one fails the caller's check.
	return string(body)
}
