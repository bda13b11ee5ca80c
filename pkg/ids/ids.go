// Package ids derives the ids of feeds, entries and events from what they
// stand for, so that doing anything twice gives the same id.
package ids

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
)

// hashBytes makes a collision with a chosen id out of reach, and encodes without padding.
const hashBytes = 15

// originBytes of a URL's id stand for its origin. That leaves 96 bits for the URL.
const originBytes = 3

var (
	encoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz")
	feedID   = regexp.MustCompile(`^[0-9a-z]{24}(-[0-9a-z]{24})?$`)
)

// Derive returns the id of a list of parts.
func Derive(parts ...string) string {
	sum := sha256.Sum256(join(parts))
	return encoding.EncodeToString(sum[:hashBytes])
}

func join(parts []string) []byte {
	joined := make([]byte, 0, 256)
	for _, part := range parts {
		joined = append(binary.AppendUvarint(joined, uint64(len(part))), part...)
	}
	return joined
}

// URL returns the id of a normalised URL, which is also the id of its feed when there is no credential.
func URL(url string) string { return ofURL("feed", url) }

// Page returns the id of a normalised URL as a page of the content crawler's.
func Page(url string) string { return ofURL("page", url) }

// ofURL makes the ids of one origin sort together. Work comes host by host, so it then touches few pages of an index.
func ofURL(kind, url string) string {
	_, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	origin, sum := sha256.Sum256([]byte(authority)), sha256.Sum256(join([]string{kind, url}))
	copy(sum[:], origin[:originBytes])
	return encoding.EncodeToString(sum[:hashBytes])
}

// Article returns the id of the page behind an entry.
func Article(entryID string) string { return Derive("article", entryID) }

// WithCredential returns the id of a URL's feed under a credential. The key
// keeps an id from being used to test guesses at the credential. All the
// feeds of one URL sort together, just after its own id.
func WithCredential(urlID string, key []byte, credential ...string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(join(append([]string{urlID}, credential...)))
	return urlID + "-" + encoding.EncodeToString(mac.Sum(nil)[:hashBytes])
}

// IsFeed reports whether s has the form of a feed's id.
func IsFeed(s string) bool { return feedID.MatchString(s) }

// Entry returns the public id of the entry with an identity in a feed.
func Entry(feedID string, identity uint64) string {
	return Derive("entry", feedID, strconv.FormatUint(identity, 16))
}
