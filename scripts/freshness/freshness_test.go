package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
)

const corpusPath = "../../../shared/corpus/traces.jsonl"

func TestReplayCountsPollsAndDelayFromTheTenthEntry(t *testing.T) {
	feed, ok := newTrace([]int64{5400, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1800, 2400})
	if !ok {
		t.Fatal("the trace was skipped")
	}
	var told []int
	everyHour := func(now time.Time, found []time.Time, _ float64) time.Time {
		told = append(told, len(found))
		return now.Add(time.Hour)
	}
	got := replay(everyHour, feed, rand.New(rand.NewPCG(1, 1)))
	if want := (outcome{polls: 1, entries: 2, days: 1.0 / 24, delayMinutes: 50}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if len(told) != 1 || told[0] != leastHistory {
		t.Errorf("the schedule was told of %v entries", told)
	}
}

func TestUnusableFileIsNamedWithItsCause(t *testing.T) {
	for content, want := range map[string]string{"": "no feed has", "\n{\"times\": [\"monday\"]}": "traces.jsonl:2"} {
		path := filepath.Join(t.TempDir(), "traces.jsonl")
		must.OK(t, os.WriteFile(path, []byte(content), 0o600))
		if err := run([]string{path}, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestForagerMeetsItsTargetsAndPeersTheirKnownFigures(t *testing.T) {
	if _, err := os.Stat(corpusPath); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("no corpus at %s", corpusPath)
	}
	var out bytes.Buffer
	must.OK(t, run([]string{corpusPath}, &out))
	results := map[string]summary{}
	for line := range bytes.Lines(out.Bytes()) {
		var s summary
		must.OK(t, json.Unmarshal(line, &s))
		results[s.Policy] = s
	}
	if got, ok := results["forager"]; !ok || got.MeanDelay > 45 || got.Cost > 225 {
		t.Errorf("forager: %+v", got)
	}
	for name, cost := range map[string]float64{"hourly": 719, "miniflux": 559, "stormcrawler": 793} {
		if got := results[name]; math.Abs(got.Cost/cost-1) > 0.05 {
			t.Errorf("%s: %+v, want a cost near %v", name, got, cost)
		}
	}
}
