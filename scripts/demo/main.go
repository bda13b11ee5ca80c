// Command demo runs Forager against a few made-up sites on loopback, prints
// their entries as they are published, and gives the console something to show.
// It leaves nothing behind.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const shutdownTimeout = 15 * time.Second

func main() {
	duration := flag.Duration("for", 10*time.Minute, "how long to run")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Stdout, *duration)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, duration time.Duration) error {
	web, err := sampleweb.Start(sampleweb.Config{Hosts: hosts, Seed: uint64(time.Now().Unix()), CountOnly: true})
	if err != nil {
		return err
	}
	defer web.Close()

	fmt.Fprintln(out, "Starting Forager; the first build takes a minute or two.")
	forager, err := rig.Serve(ctx, rig.Config{
		Flags:      []string{"--allow-net", "127.0.0.0/8", "--max-interval", "2s"},
		Listen:     "127.0.0.1:8080",
		NATSListen: "127.0.0.1:4222",
	})
	if err != nil {
		return err
	}
	defer forager.Close()

	ctx, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	if err := follow(ctx, out, web, forager); err != nil {
		return fmt.Errorf("%w\n%s", err, forager.LogTail())
	}
	printFarewell(out, web.Log())
	shutdown, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return forager.Stop(shutdown)
}

// follow subscribes to the sites and prints events until the context ends.
func follow(ctx context.Context, out io.Writer, web *sampleweb.Web, forager *rig.Forager) error {
	var background sync.WaitGroup
	defer background.Wait()
	watching, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	background.Go(func() {
		select {
		case <-forager.Exited():
			cancel(errors.New("forager has exited"))
		case <-watching.Done():
		}
	})

	app, err := forager.App(ctx, rig.DefaultApp)
	if err != nil {
		return err
	}
	defer app.Close()
	requests, spareURL := openSites(watching, web, &background)
	for _, request := range requests {
		if err := app.Subscribe(request); err != nil {
			return err
		}
	}
	printWelcome(out, forager, requests[0].Url, spareURL)

	printed := 0
	_, err = app.Wait(watching, func(events rig.Events) bool {
		distinct := events.Distinct()
		for _, event := range distinct[printed:] {
			fmt.Fprintln(out, describe(event))
		}
		printed = len(distinct)
		return false
	})
	if ctx.Err() != nil {
		return nil // Time is up, or the visitor has had enough.
	}
	return err
}
