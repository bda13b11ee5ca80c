package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const welcome = `
Open the console at %[1]s

Forager was asked over NATS, at %[2]s, to follow %[3]d sample sites that
publish every few seconds, a page, and two feeds that it cannot read.

In another terminal, try:

  export FORAGER_SERVER=%[1]s
  %[4]s feeds
  %[4]s entries %[5]s
  %[4]s subscribe %[6]s
  %[4]s tail --json

The demo polls every two seconds, so please don't point it at a real site.
Ctrl-C stops it and deletes its data.

`

func printWelcome(out io.Writer, forager *rig.Forager, followedURL, spareURL string) {
	fmt.Fprintf(out, welcome, forager.URL, forager.NATSURL, len(sites), shortPath(forager.Path()), followedURL, spareURL)
}

func printFarewell(out io.Writer, log *sampleweb.Log) {
	fmt.Fprintf(out, "\nThe sites answered %d requests, %d of them with 304 Not Modified.\n",
		log.Total(), log.CountStatus(http.StatusNotModified))
}

// shortPath is relative to the working directory if the file is within it.
func shortPath(path string) string {
	dir, err := os.Getwd()
	if err != nil {
		return path
	}
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return "./" + relative
	}
	return path
}

func describe(event *foragerv1.Event) string {
	data := event.GetData()
	source := cmp.Or(data.GetFeed().GetTitle(), data.GetInfo().GetTitle(), data.GetFeed().GetUrl(), data.GetRequestedUrl())
	detail := cmp.Or(data.GetEntry().GetTitle(), data.GetReason(), data.GetFeed().GetUrl())
	return fmt.Sprintf("%s  %-19s  %-22s  %s", event.GetTime().AsTime().Local().Format(time.TimeOnly), rig.TypeOf(event), source, detail)
}
