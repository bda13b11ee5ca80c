// Package wordset lets a list of words be written as one string.
package wordset

import "strings"

// Of returns the set of the words that white space separates.
func Of(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
