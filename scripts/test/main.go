// Test runs `go test` on the packages named, and ends by naming the tests that
// were skipped and why, so that a missing server cannot pass unnoticed.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// event is a line of `go test -json`.
type event struct {
	Action, Package, Test, Output string
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run(packages []string) error {
	// Tests that build the binary depend on sources that the test cache does not see.
	// Vet is `make lint`'s job, and here would analyse every dependency a second time.
	args := []string{"test", "-json", "-count=1", "-vet=off", "-timeout=12m", "-parallel=4"}
	// The race detector needs a C compiler, which a machine with only Go lacks.
	if cgo, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); strings.TrimSpace(string(cgo)) == "1" {
		args = append(args, "-race")
	} else {
		fmt.Println("No C compiler: testing without the race detector.")
	}
	command := exec.Command("go", append(args, packages...)...)
	command.Stderr = os.Stderr
	events, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	report(events, os.Stdout)
	return command.Wait()
}

// report prints what `go test` would without -v, and then the skips and a count.
func report(events io.Reader, out io.Writer) {
	printed, skipped, counts := map[string][]string{}, map[string][]string{}, map[string]int{}
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e.Output = lines.Text() + "\n"
		}
		name := e.Package + " " + e.Test
		switch {
		case e.Test == "" && e.Action == "fail":
			// A test that panicked or timed out has no verdict of its own.
			for _, unfinished := range slices.Sorted(maps.Keys(printed)) {
				if strings.HasPrefix(unfinished, name) {
					fmt.Fprint(out, strings.Join(printed[unfinished], ""))
				}
			}
		case e.Test == "":
			if e.Output != "PASS\n" && !strings.HasSuffix(e.Output, "[no test files]\n") {
				fmt.Fprint(out, e.Output)
			}
		case e.Action == "output":
			printed[name] = append(printed[name], e.Output)
		case e.Action == "pass", e.Action == "fail", e.Action == "skip":
			if counts[e.Action]++; e.Action == "fail" {
				fmt.Fprint(out, strings.Join(printed[name], ""))
			} else if e.Action == "skip" {
				reason := skipReason(printed[name])
				skipped[reason] = append(skipped[reason], strings.TrimPrefix(name, "github.com/feedforager/forager/"))
			}
			delete(printed, name)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Fprintf(out, "\nSkipped, since %s:\n  %s\n", reason, strings.Join(skipped[reason], "\n  "))
	}
	fmt.Fprintf(out, "\n%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
}

// skipReason is the last thing that a test logged, without its file and line.
func skipReason(output []string) string {
	for _, line := range slices.Backward(output) {
		if _, reason, found := strings.Cut(line, ".go:"); found {
			return strings.TrimSpace(strings.TrimLeft(reason, "0123456789:"))
		}
	}
	return "no reason was given"
}
