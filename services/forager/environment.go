package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

const (
	variablePrefix = "FORAGER_"
	// A shorter name, such as FORAGER_BIN, is near a real one by chance.
	leastTypo = len("FORAGER_TOKEN")
)

// serviceLink matches what Kubernetes sets for a Service named forager or forager-something.
var serviceLink = regexp.MustCompile(`_SERVICE_(HOST|PORT)|_PORT($|_\d)`)

func variableOf(flag string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// bindVariables gives each flag its variable, unless that is empty, as a Compose file's ${NAME:-} leaves it.
func bindVariables(parser *kong.Kong) error {
	for _, flag := range allFlags(parser.Model.Node) {
		if name := variableOf(flag.Name); os.Getenv(name) != "" && flag != parser.Model.HelpFlag {
			flag.Envs, flag.Tag.Envs = []string{name}, []string{name}
		}
	}
	return nil
}

// strayVariables returns the FORAGER_* variables that no command reads. One that is a slip
// away from a setting of this command that was not given otherwise is an error.
func strayVariables(parsed *kong.Context, environment []string) (stray []string, err error) {
	var known, unset []string
	for _, flag := range allFlags(parsed.Model.Node) {
		known = append(known, variableOf(flag.Name))
	}
	for _, flag := range parsed.Flags() {
		if len(flag.Envs) == 0 && !slices.ContainsFunc(parsed.Path, func(step *kong.Path) bool { return step.Flag == flag }) {
			unset = append(unset, variableOf(flag.Name))
		}
	}
	for _, pair := range environment {
		name, value, _ := strings.Cut(pair, "=")
		if !strings.HasPrefix(name, variablePrefix) || value == "" || slices.Contains(known, name) || serviceLink.MatchString(name) {
			continue
		}
		// FORAGER_REDIS_2 is someone's second server, not a slip.
		if meant := nearest(name, known); slices.Contains(unset, meant) && len(name) >= leastTypo && !strings.ContainsAny(name, "0123456789") {
			return nil, fmt.Errorf("%s is not a setting; rename it to %s, or unset it", name, meant)
		}
		stray = append(stray, name)
	}
	return stray, nil
}
