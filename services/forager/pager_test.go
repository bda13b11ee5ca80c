package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/services/forager/terminal"
)

func TestEachPageIsPrintedBeforeTheNextIsAskedFor(t *testing.T) {
	var printed strings.Builder
	var calls []string
	out := terminal.New(&printed, 80)
	table := out.Table(terminal.Words("NAME"))
	for item, err := range pages(out, 1500, func(size uint32, _ string) ([]string, string, error) {
		calls = append(calls, fmt.Sprintf("%d after %d lines", size, strings.Count(printed.String(), "\n")))
		return make([]string, size), "more", nil
	}) {
		must.OK(t, err)
		table.Row(item)
	}
	if got, want := strings.Join(calls, ", "), "100 after 0 lines, 1000 after 101 lines, 400 after 1101 lines"; got != want {
		t.Errorf("got %s", got)
	}
}
