package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize/english"
	"go.yaml.in/yaml/v3"

	"github.com/feedforager/forager/pkg/pace"
)

// configFile is the --config flag. A flag wins over its variable, and a variable over the file.
type configFile string

// settings is a config file.
type settings struct {
	// Hosts is the one setting that has no flag.
	Hosts yaml.Node            `yaml:"hosts"`
	Flags map[string]yaml.Node `yaml:",inline"`
}

// setting is a flag's value as it would be typed.
type setting struct {
	text string
	line int
}

// BeforeResolve is called by kong before it fills in the flags that were not given.
func (c *commands) BeforeResolve(parsed *kong.Context) error {
	flags := parsed.Flags()
	file := parsed.FlagValue(flags[slices.IndexFunc(flags, func(flag *kong.Flag) bool { return flag.Name == "config" })]).(configFile)
	if file == "" {
		return nil
	}
	data, err := os.ReadFile(string(file))
	if err != nil {
		return settingError{fmt.Errorf("--config: %w", unreadable(string(file), err))}
	}
	values, hosts, err := parseSettings(data, flagNames(parsed.Model.Node))
	if err != nil {
		return settingError{fmt.Errorf("%s: %w", file, err)}
	}
	c.Serve.hosts, c.Inspect.hosts = hosts, hosts
	parsed.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		value, found := values[flag.Name]
		if !found || len(flag.Envs) > 0 {
			return nil, nil
		}
		// The value is tried here, while its line is known.
		if err := flag.Parse(kong.Scan().PushTyped(value.text, kong.FlagValueToken), reflect.New(flag.Target.Type()).Elem()); err != nil {
			return nil, settingError{fmt.Errorf("%s: line %d: %w", file, value.line, err)}
		}
		return value.text, nil
	}))
	return nil
}

func allFlags(command *kong.Node) []*kong.Flag {
	flags := slices.Clone(command.Flags)
	for _, child := range command.Children {
		flags = append(flags, allFlags(child)...)
	}
	return flags
}

// flagNames leaves out the program's own flags, --help and --config.
func flagNames(root *kong.Node) (names []string) {
	for _, flag := range allFlags(root)[len(root.Flags):] {
		names = append(names, flag.Name)
	}
	return names
}

func parseSettings(data []byte, flags []string) (map[string]setting, []pace.Rule, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, syntaxError(data, err)
	}
	var more any
	if err := decoder.Decode(&more); more != nil || err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, errors.New("settings after a second --- would be ignored; remove that line")
	}
	var file settings
	if top := document.Content[0]; top.Kind != yaml.MappingNode && top.Tag != "!!null" {
		return nil, nil, fmt.Errorf("line %d: write each setting as \"key: value\", with a space after the colon", top.Line)
	} else if err := top.Decode(&file); err != nil {
		return nil, nil, errors.New(yamlProblem(err))
	}
	values, err := flagValues(file.Flags, flags)
	if err != nil {
		return nil, nil, err
	}
	hosts, err := hostRules(&file.Hosts)
	return values, hosts, err
}

func flagValues(nodes map[string]yaml.Node, flags []string) (map[string]setting, error) {
	values := map[string]setting{}
	for _, key := range slices.SortedFunc(maps.Keys(nodes), func(a, b string) int { return nodes[a].Line - nodes[b].Line }) {
		node, name := nodes[key], strings.ReplaceAll(key, "_", "-")
		if !slices.Contains(flags, name) {
			advice := didYouMean(strings.TrimPrefix(strings.ToLower(name), "forager-"), append([]string{"hosts"}, flags...), "the keys are hosts and the flags in `forager serve --help`")
			return nil, fmt.Errorf("line %d: unknown key %q; %s", node.Line, key, advice)
		}
		if _, repeated := values[name]; repeated {
			return nil, fmt.Errorf("line %d: %s is set twice", node.Line, name)
		}
		var text string
		var list []string
		switch {
		case node.Tag == "!!null":
		case node.Decode(&text) == nil:
			values[name] = setting{text, node.Line}
		case node.Decode(&list) == nil:
			values[name] = setting{kong.JoinEscaped(list, ','), node.Line}
		default:
			return nil, fmt.Errorf("line %d: %s must be a value or a list of values", node.Line, key)
		}
	}
	return values, nil
}

func hostRules(node *yaml.Node) (rules []pace.Rule, err error) {
	var written []map[string]yaml.Node
	if node.Decode(&written) != nil {
		return nil, fmt.Errorf("line %d: hosts must be a list such as [{domain: example.org, gap: 5s}], with each key once in a rule", node.Line)
	}
	var keys []string
	for field := range reflect.TypeFor[pace.Rule]().Fields() {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	for _, rule := range written {
		for key, value := range rule {
			if !slices.Contains(keys, key) {
				return nil, fmt.Errorf("line %d: unknown key %q in hosts; %s", value.Line, key, didYouMean(key, keys, "the keys are "+english.WordSeries(keys, "and")))
			}
		}
	}
	// A number may be quoted here, as it may for a flag.
	for _, rule := range node.Content {
		for _, part := range rule.Content {
			part.Tag, part.Style = "", 0
		}
	}
	if err := node.Decode(&rules); err != nil {
		return nil, fmt.Errorf("%s; in hosts, gap is a time such as 5s and parallel is a number", yamlProblem(err))
	}
	return rules, nil
}

// syntaxError names the usual causes, which are hard to see or to tell from the parser's words. It quotes no line, since one may hold a secret.
func syntaxError(data []byte, err error) error {
	parts := []string{"it is not valid YAML: " + yamlProblem(err)}
	for _, usual := range []struct{ text, advice string }{
		{"\n\t", "indent with spaces, not tabs"}, {"\u00a0", "replace its non-breaking spaces with plain ones"}, {"```", "remove the ``` lines"},
	} {
		if bytes.Contains(data, []byte(usual.text)) {
			parts = append(parts, usual.advice)
		}
	}
	return errors.New(strings.Join(parts, "; "))
}

func yamlProblem(err error) string {
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		return wrong.Errors[0]
	}
	return strings.TrimPrefix(err.Error(), "yaml: ")
}
