package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func TestSmallRunMeasuresEveryPhase(t *testing.T) {
	var out strings.Builder
	opts := options{feeds: 20, hosts: 10, interval: time.Second, window: 2 * time.Second, repeats: 1, foragerFlags: []string{"--host-gap", "0"}}
	if err := run(t.Context(), &out, opts); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Import: ", "Lateness of ", "forager feeds", "GET /hosts", "After kill -9: ready"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, out.String())
		}
	}
}

// The stream is timed by `forager tail`.
func TestEveryUnaryCallIsTimed(t *testing.T) {
	methods := foragerv1.File_forager_v1_api_proto.Services().ByName("ForagerService").Methods()
	for i := range methods.Len() {
		name := string(methods.Get(i).Name())
		if !methods.Get(i).IsStreamingServer() && !slices.ContainsFunc(rpcs, func(call string) bool { return strings.HasPrefix(call, name+" ") }) {
			t.Errorf("%s is not timed", name)
		}
	}
}
