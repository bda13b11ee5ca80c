package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/services/forager/terminal"
)

const sampleFeed = `<rss version="2.0"><channel><title>Tide &amp; Time</title><link>/</link>
<item><title>First</title><link>/first</link><pubDate>Mon, 02 Feb 2026 10:00:00 EST</pubDate>
<enclosure url="a.mp3" type="audio/mpeg" length="5000000000"/></item></channel></rss>`

// execute runs a command in this process, and returns what it printed.
func execute(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var printed strings.Builder
	command, err := newParser(&commands{}).Parse(args)
	if err != nil {
		return "", err
	}
	err = perform(t.Context(), command, terminal.New(&printed, 0))
	return printed.String(), err
}

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "input")
	must.OK(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestInspectPrintsAFileAsOneObject(t *testing.T) {
	printed, err := execute(t, "inspect", "--json", "--base", "https://example.org/x/feed", tempFile(t, sampleFeed))
	var got struct {
		Title, URL string
		Warnings   []string
		Entries    []struct {
			ID, URL, Published string
			Enclosures         []struct {
				URL    string
				Length int64
			}
		}
	}
	if err = errors.Join(err, json.Unmarshal([]byte(printed), &got)); err != nil || len(got.Entries) != 1 || got.Entries[0].ID == "" {
		t.Fatalf("got %s, %v", printed, err)
	}
	got.Entries[0].ID = ""
	want := "{Tide & Time https://example.org/ [] [{ https://example.org/first 2026-02-02T15:00:00Z [{https://example.org/x/a.mp3 5000000000}]}]}"
	if fmt.Sprint(got) != want {
		t.Errorf("got %v\nwant %s", got, want)
	}
}

func TestInspectFindsAPagesFeedThroughTheGuard(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{"/": `<html><link rel=alternate type=application/rss+xml href=/rss>`, "/rss": sampleFeed}[r.URL.Path])
	}))
	defer site.Close()
	if _, err := execute(t, "inspect", site.URL); err == nil || !strings.Contains(err.Error(), "--allow-net") {
		t.Errorf("by default, got %v", err)
	}
	printed, err := execute(t, "inspect", site.URL, "--allow-net", "127.0.0.0/8", "--host-gap", "10ms")
	if err != nil || !strings.HasPrefix(printed, "Tide & Time\n"+site.URL+"/rss\n") {
		t.Errorf("got %q, %v", printed, err)
	}
}

func TestRobotsExitsByItsVerdict(t *testing.T) {
	file := tempFile(t, "User-agent: *\nDisallow: /\n\nUser-agent: Forager\nDisallow: /private\n")
	for args, want := range map[string]int{
		"https://example.org/feed":                           0,
		"/private/feed":                                      1,
		"/private/feed --agent Other":                        0,
		"https://example.org/ --agent Other --policy strict": 1,
		"ftp://example.org/ --agent Forager --policy strict": 2,
	} {
		_, err := execute(t, append([]string{"robots", file}, strings.Fields(args)...)...)
		if exit, _ := errors.AsType[exitError](err); exit.status != want || (err == nil) != (want == 0) {
			t.Errorf("%s: got status %d, %v; want %d", args, exit.status, err, want)
		}
	}
}

func TestServicesImportNeitherEachOtherNorScripts(t *testing.T) {
	const module = "github.com/feedforager/forager/"
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`,
		"../../pkg/...", "../../proto/...", "../../services/...").Output()
	if err != nil || !strings.Contains(string(listed), module+"services/indexer ") {
		t.Fatalf("go list: %v", err)
	}
	service := func(path string) string {
		rest, isService := strings.CutPrefix(path, module+"services/")
		if name, _, _ := strings.Cut(rest, "/"); isService {
			return name
		}
		return ""
	}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		from := service(paths[0])
		for _, imported := range paths[1:] {
			crosses := service(imported) != "" && service(imported) != from && from != "forager"
			usesRedis := strings.Contains(imported, "go-redis") && from != "fetcher" && from != "forager"
			if crosses || usesRedis || strings.HasPrefix(imported, module+"scripts") {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}
