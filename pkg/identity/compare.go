package identity

import "slices"

// SameText reports whether two plain texts read the same, apart from spacing,
// the style of quotes and dashes, counters, ages and build times.
func SameText(a, b string) bool {
	return a == b || slices.Equal(withoutNoise(tokenize(a)), withoutNoise(tokenize(b)))
}

// SameLocation reports whether two URLs have the same path and query, apart from
// escaping, a last slash, tracking and tokens. It does not compare hosts.
func SameLocation(a, b string) bool {
	first, second := parseAddress(a), parseAddress(b)
	return first.path == second.path && first.query == second.query
}
