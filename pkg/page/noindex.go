package page

import (
	"slices"
	"strings"
)

// valuedRules are followed by a colon, as an agent's name is.
var valuedRules = []string{"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}

// noindex reports whether a header or a meta element keeps the page out of this crawler's search.
func noindex(src Source, meta *metadata) bool {
	agents := []string{"robots"}
	for _, agent := range src.Agents {
		agents = append(agents, strings.ToLower(agent))
	}
	forbids := func(rules string) bool { return forbidsIndexing(rules, agents) }
	return slices.ContainsFunc(src.RobotsTags, forbids) ||
		slices.ContainsFunc(agents, func(agent string) bool { return slices.ContainsFunc(meta.values[agent], forbids) })
}

// forbidsIndexing reads a list of rules, in which "agent:" addresses all that follow it.
func forbidsIndexing(rules string, agents []string) bool {
	addressed := true
	for rule := range strings.FieldsFuncSeq(strings.ToLower(rules), func(r rune) bool { return r == ',' || r == ';' }) {
		name, rest, hasColon := strings.Cut(rule, ":")
		words := strings.Fields(name)
		switch {
		case !hasColon || len(words) == 0:
		case len(words) > 1 || slices.Contains(valuedRules, words[0]):
			// The first word of a value, such as the "none" of max-image-preview, is no rule.
			value := strings.Fields(rest)
			words = append(words, value[min(1, len(value)):]...)
		default:
			addressed = words[0] == "*" || slices.Contains(agents, words[0])
			if words = strings.Fields(rest); len(words) > 0 && strings.Contains(rest, ":") {
				words = words[:1]
			}
		}
		if addressed && (slices.Contains(words, "noindex") || slices.Contains(words, "none")) {
			return true
		}
	}
	return false
}
