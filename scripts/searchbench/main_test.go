package main

import (
	"strings"
	"testing"
)

func TestEveryQueryFindsSomethingAndIsTimed(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, settings{entries: 300, pages: 5, rounds: 5}); err != nil {
		t.Fatal(err)
	}
	if report := strings.Join(strings.Fields(out.String()), " "); !strings.Contains(report, "all searches 55 ") || !strings.Contains(report, "page lookup 55 ") {
		t.Fatalf("got %s", &out)
	}
}
