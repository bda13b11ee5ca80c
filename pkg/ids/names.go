package ids

import (
	"fmt"
	"regexp"
)

var name = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)

// CheckName reports whether an app's or a region's name can be part of a NATS subject.
func CheckName(kind, candidate string) error {
	if !name.MatchString(candidate) {
		return fmt.Errorf("the %s name %.80q must be 1 to 64 of a-z, 0-9, _ and -", kind, candidate)
	}
	return nil
}
