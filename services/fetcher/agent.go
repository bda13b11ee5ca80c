package fetcher

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// suffixes end the crawlers' tokens.
var suffixes = [...]string{foragerv1.Crawler_feed: "-Feed", foragerv1.Crawler_content: "-Content", foragerv1.Crawler_article: "-Article"}

var (
	agentName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]{0,39}$`)
	// Printable ASCII, less the characters that would end a comment or its part.
	commentText = regexp.MustCompile(`^[ -'*-:<-\[\]-~]{0,200}$`)
)

// Agent is how the fleet introduces itself.
type Agent struct {
	// Name is the product token; each crawler's own token adds a suffix to it.
	Name    string
	Version string
	// Page explains the fetcher to site owners. Empty if there is none that they can reach.
	Page    string
	Contact string
}

func (a Agent) validate() error {
	if !agentName.MatchString(a.Name) {
		return errors.New("--agent-name must be one word of letters, digits, '.', '_' and '-'")
	}
	if !commentText.MatchString(a.Contact) || !commentText.MatchString(a.Page) {
		return errors.New("--contact and --public-url go into the User-Agent, so each must be under 200 ASCII characters with none of ( ) ; \\")
	}
	return nil
}

// Names returns a crawler's tokens for robots.txt, the most specific first.
func (a Agent) Names(crawler foragerv1.Crawler_Name) []string {
	return RobotsNames(a.Name + suffixes[crawler])
}

// RobotsNames returns the tokens that a crawler answers to in robots.txt: its
// own and, if it is one of a Forager fleet's, the fleet's.
func RobotsNames(token string) []string {
	for _, suffix := range suffixes {
		if cut := len(token) - len(suffix); cut > 0 && strings.EqualFold(token[cut:], suffix) {
			return []string{token, token[:cut]}
		}
	}
	return []string{token}
}

// header returns the User-Agent. Site owners' statistics read the count from "N subscribers".
func (a Agent) header(crawler foragerv1.Crawler_Name, subscribers uint32) string {
	var comments []string
	if a.Page != "" {
		comments = append(comments, "+"+a.Page)
	}
	if a.Contact != "" {
		comments = append(comments, a.Contact)
	}
	if subscribers > 0 && crawler == foragerv1.Crawler_feed {
		comments = append(comments, strconv.FormatUint(uint64(subscribers), 10)+" subscribers")
	}
	header := a.Name + suffixes[crawler] + "/" + a.Version
	if len(comments) > 0 {
		header += " (" + strings.Join(comments, "; ") + ")"
	}
	return header
}
