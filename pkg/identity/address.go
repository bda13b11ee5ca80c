package identity

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/feedforager/forager/pkg/internal/wordset"
)

// An address is a URL without the parts that change while the resource stays:
// scheme, www, port, escaping, a last slash, tracking and tokens.
type address struct {
	host, path, query, fragment string
}

// parseAddress cuts by hand because net/url refuses links that feeds do carry.
func parseAddress(raw string) address {
	var a address
	rest, fragment, _ := strings.Cut(strings.TrimSpace(raw), "#")
	rest, query, _ := strings.Cut(rest, "?")
	if scheme, after, ok := strings.Cut(rest, "//"); ok && !strings.Contains(scheme, "/") {
		a.host, rest, _ = strings.Cut(after, "/")
		a.host = strings.ToLower(a.host[strings.LastIndexByte(a.host, '@')+1:])
		a.host, _, _ = strings.Cut(strings.TrimPrefix(a.host, "www."), ":")
	}
	if i := strings.Index(strings.ToLower(rest), ";jsessionid="); i >= 0 && i < len(rest) {
		rest = rest[:i]
	}
	a.path = strings.Trim(unescape(rest), "/")
	a.query = meaningfulParameters(query)
	a.fragment = unescape(fragment)
	if strings.Contains(fragment, "=") {
		a.fragment = meaningfulParameters(fragment)
	}
	return a
}

// locator leaves out the host, so that it survives a change of domain, unless
// the host is all there is.
func (a address) locator() string {
	if a.query == "" && a.fragment == "" {
		if a.path == "" {
			return a.host
		}
		return a.path
	}
	return a.path + "?" + a.query + "#" + a.fragment
}

// core is the locator with only the parameters that are known to name a record.
func (a address) core() string {
	parts := []string{a.path}
	for parameter := range strings.SplitSeq(a.query, "&") {
		if name, _, _ := strings.Cut(parameter, "="); namesRecord(strings.ToLower(name)) {
			parts = append(parts, parameter)
		}
	}
	core := strings.Join(parts, "?")
	if a.fragment != "" && !strings.Contains(a.fragment, "=") {
		core += "#" + a.fragment
	}
	return core
}

func canonicalGUID(raw string) string {
	raw = strings.TrimSpace(raw)
	if !strings.HasPrefix(raw, "http://") && !strings.HasPrefix(raw, "https://") {
		return raw
	}
	// A guid's parameters are kept unless they are plainly a campaign's: in a
	// name, even "token" or "sid" may be what makes it unique.
	a := parseAddress(raw)
	rest, fragment, _ := strings.Cut(raw, "#")
	_, query, _ := strings.Cut(rest, "?")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(p string) bool { return strings.HasPrefix(p, "utm_") })
	return a.host + "/" + a.path + "?" + strings.Join(kept, "&") + "#" + fragment
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

var (
	noisePrefixes = []string{"utm_", "mc_", "pk_", "mtm_", "at_", "ns_", "wt_", "wt.", "_hs", "hsa_", "x-amz-", "x-goog-", "oly_", "vero_"}
	noiseNames    = wordset.Of(`fbclid gclid dclid gbraid wbraid msclkid yclid twclid ttclid igshid mkt_tok _ga _gl xtor
		cmp cmpid ncid ocid smid smtyp emc ito icid campaign cmpgn s_cid sr_share spm ref_src referrer referer trk
		token access_token auth auth_token sig signature hmac expires exp policy key-pair-id nonce hdnts
		session sessionid session_id sessid phpsessid jsessionid _ cb cachebust cachebuster nocache rand rnd random`)
	// These name a channel when their value is a word, and a record when it has digits.
	channelNames = wordset.Of("ref source src from via feed rss partner medium")
	// These, and names that end in "id", name a record however random their value.
	recordNames = wordset.Of("p v q key doc document file item article story page post entry hash commit h rev sha url")
)

// namesRecord leaves out sid, which is a session as often as a story.
func namesRecord(name string) bool {
	return recordNames[name] || strings.HasSuffix(name, "id") && name != "sid"
}

func meaningfulParameters(query string) string {
	if query == "" {
		return ""
	}
	var kept []string
	for parameter := range strings.SplitSeq(query, "&") {
		parameter = unescape(strings.TrimPrefix(parameter, "amp;"))
		if parameter != "" && !isNoiseParameter(strings.ToLower(parameter)) {
			kept = append(kept, parameter)
		}
	}
	slices.Sort(kept)
	return strings.Join(kept, "&")
}

func isNoiseParameter(parameter string) bool {
	name, val, _ := strings.Cut(parameter, "=")
	if channelNames[name] {
		return strings.HasPrefix(val, "rss") || !strings.ContainsAny(val, "0123456789/.")
	}
	if looksLikeToken(val) && !namesRecord(name) {
		return true
	}
	return noiseNames[name] || slices.ContainsFunc(noisePrefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}

var (
	mediaExtensions = wordset.Of(".mp3 .m4a .m4b .aac .ogg .oga .opus .wav .flac .mp4 .m4v .mov .webm .mkv .m3u8 .pdf .epub .zip .torrent .jpg .jpeg .png .gif .webp .avif .svg")
	// Hosts that use these file names tell files apart by their directory.
	genericNames = wordset.Of("audio media default episode file stream video download original image index cover thumbnail hqdefault maxresdefault large medium small full")
)

// hashOfFiles hashes a set of media URLs twice: by location, and by file name
// alone for feeds whose locations turn out to rotate.
func hashOfFiles(urls []string) (byLocation, byName value) {
	var locations, names []string
	for _, u := range urls {
		if u != "" {
			location, name := locateFile(u)
			locations, names = append(locations, location), append(names, name)
		}
	}
	return hashOfSet(locations), hashOfSet(names)
}

func hashOfSet(members []string) value {
	slices.Sort(members)
	return hashOf(strings.Join(slices.Compact(members), "\n"))
}

func locateFile(raw string) (location, name string) {
	a := parseAddress(raw)
	segments := strings.Split(a.path, "/")
	dirs, name := segments[:len(segments)-1], segments[len(segments)-1]
	// A measuring service puts its own address in front of the real one.
	for i, dir := range slices.Backward(dirs) {
		if looksLikeHost(dir) {
			dirs = dirs[i+1:]
			break
		}
	}
	name, _, _ = strings.Cut(name, "?")
	extension := strings.ToLower(path.Ext(name))
	if !mediaExtensions[extension] {
		return strings.Join(dirs, "/") + "/" + name + "?" + a.query, "/" + name
	}
	if !genericNames[strings.ToLower(strings.TrimSuffix(name, path.Ext(name)))] {
		dirs = slices.DeleteFunc(dirs, looksLikeToken)
	}
	return strings.Join(dirs, "/") + "/" + name, "/" + name
}

func looksLikeHost(segment string) bool {
	dot := strings.LastIndexByte(segment, '.')
	suffix := segment[dot+1:]
	return dot > 0 && len(suffix) >= 2 && !strings.ContainsFunc(suffix, func(r rune) bool { return r < 'a' || r > 'z' })
}

// looksLikeToken accepts long hexadecimal, and text that keeps changing between
// letters and digits, as words and version numbers do not.
func looksLikeToken(segment string) bool {
	if strings.Count(segment, "-")+strings.Count(segment, " ") > 4 {
		return false
	}
	changes := 0
	for i := 1; i < len(segment); i++ {
		if unicode.IsDigit(rune(segment[i])) != unicode.IsDigit(rune(segment[i-1])) {
			changes++
		}
	}
	return len(segment) >= 16 && changes >= 3 || len(segment) >= 24 && strings.Trim(segment, "0123456789abcdef") == ""
}

var trackerNames = wordset.Of("pixel px beacon track tracker tracking stat stats analytics counter impression 1x1 spacer blank ~r ~ff")

// isTracker reports whether a whole part of an image's address names a tracker.
func isTracker(raw string) bool {
	a := parseAddress(raw)
	subdomain, _, _ := strings.Cut(a.host, ".")
	for segment := range strings.SplitSeq(strings.TrimSuffix(a.path, path.Ext(a.path)), "/") {
		if trackerNames[segment] {
			return true
		}
	}
	return trackerNames[subdomain]
}
