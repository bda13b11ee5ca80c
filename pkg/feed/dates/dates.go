// Package dates reads dates in the spellings that feeds use. The result never
// depends on the machine's zone or clock.
package dates

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxBytes = 100

var (
	errUnreadable  = errors.New("is not a date")
	errAmbiguous   = errors.New("may be day/month or month/day")
	errUnknownZone = errors.New("has an unknown zone and was read as UTC")
)

var (
	epoch   = regexp.MustCompile(`^(\d{9,10})(?:\d{3}|\.\d+)?$`)
	compact = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:t?(\d\d):?(\d\d):?(\d\d)?)?($|[^\d])`)
	comment = regexp.MustCompile(`\(.*\)|\[.*\]`)
	// The groups are hour, minute, second, fraction and half of the day.
	clock = regexp.MustCompile(`0?(\d{1,2})[:h](\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\b\.?)?`)
	// The groups are zone name, sign, hours and minutes.
	offset = regexp.MustCompile(`^\s*([a-z]*)\s*([+-])\s?(\d\d?):?(\d\d)?\b`)
	token  = regexp.MustCompile(`\d+|\pL+`)
)

// Parse returns the moment that s names, in UTC; a date without a zone is taken
// to be in UTC. The time is zero if there is none. The error completes a sentence
// about s, and comes with a time if all but the zone could be read.
func Parse(s string) (time.Time, error) {
	if s = strings.TrimSpace(s); s == "" {
		return time.Time{}, nil
	}
	t, err := parse(s)
	if t = t.UTC(); t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, errUnreadable
	}
	return t, err
}

func parse(s string) (time.Time, error) {
	if len(s) > maxBytes {
		return time.Time{}, errUnreadable
	}
	layout := time.RFC1123Z
	if s[0] <= '9' {
		layout = time.RFC3339
	} else if strings.HasSuffix(s, "GMT") {
		layout = "Mon, 02 Jan 2006 15:04:05 GMT"
	}
	if t, err := time.Parse(layout, s); err == nil {
		return t, nil
	}
	if m := epoch.FindStringSubmatch(s); m != nil {
		return time.Unix(int64(number(m[1])), 0), nil
	}
	return parseLoosely(strings.ToLower(strings.ReplaceAll(s, "−", "-")))
}

// parseLoosely takes out the time of day and the zone after it, and reads the
// calendar date from what is left, in whichever order it comes.
func parseLoosely(s string) (time.Time, error) {
	if m := compact.FindStringSubmatch(s); m != nil {
		timeOfDay := ""
		if m[4] != "" {
			timeOfDay = m[4] + ":" + m[5] + ":" + cmp.Or(m[6], "00")
		}
		s = m[1] + "-" + m[2] + "-" + m[3] + " " + timeOfDay + m[7] + s[len(m[0]):]
	}
	s = strings.Join(strings.Fields(s), " ")
	var sinceMidnight, east time.Duration
	var zoneErr error
	if at := clock.FindStringIndex(s); at != nil {
		var ok bool
		if sinceMidnight, ok = readClock(clock.FindStringSubmatch(s)); !ok {
			return time.Time{}, errUnreadable
		}
		var rest string
		east, rest, zoneErr = readZone(s[at[1]:])
		s = s[:at[0]] + " " + rest
	}
	day, err := readDay(comment.ReplaceAllString(s, " "))
	if err != nil {
		return time.Time{}, err
	}
	return day.Add(sinceMidnight - east), zoneErr
}

func readClock(m []string) (time.Duration, bool) {
	hour, minute, second := number(m[1]), number(m[2]), number(m[3])
	switch {
	case m[5] == "p" && hour < 12:
		hour += 12
	case m[5] == "a" && hour == 12:
		hour = 0
	}
	nanos := number((m[4] + "000000000")[:9])
	valid := hour <= 24 && minute < 60 && second <= 60
	return time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanos), valid
}

// readZone reads what follows the time of day, and returns what is not a zone.
func readZone(s string) (east time.Duration, rest string, err error) {
	if m := offset.FindStringSubmatch(s); m != nil {
		if number(m[3]) > 23 || number(m[4]) > 59 {
			return 0, s[len(m[0]):], errUnknownZone
		}
		east = time.Duration(number(m[3])*60+number(m[4])) * time.Minute
		if m[2] == "-" {
			east = -east
		}
		return east, s[len(m[0]):], nil
	}
	words := token.FindAllString(s, -1)
	if len(words) == 0 || words[0][0] <= '9' {
		return 0, s, nil
	}
	for _, name := range []string{strings.Join(words, " "), words[0]} {
		if hours, ok := zoneHours[name]; ok {
			return time.Duration(hours * float64(time.Hour)), s, nil
		}
	}
	for _, word := range words {
		if months[word] != 0 {
			return 0, s, nil
		}
	}
	return 0, s, errUnknownZone
}

func readDay(s string) (time.Time, error) {
	var numbers []string
	month := 0
	for _, word := range token.FindAllString(s, -1) {
		if word[0] <= '9' {
			numbers = append(numbers, word)
		} else if m := months[word]; m != 0 {
			// The last one wins, as "mar" is also Tuesday in several languages.
			month = m
		}
	}
	year, day := "", 1
	switch n := len(numbers); {
	case month != 0 && n == 2 && len(numbers[0]) == 4:
		year, day = numbers[0], number(numbers[1])
	case month != 0 && n == 2:
		year, day = numbers[1], number(numbers[0])
	case month != 0 && n == 1 && len(numbers[0]) == 4:
		year = numbers[0]
	case n == 2 && len(numbers[0]) == 4:
		year, month = numbers[0], number(numbers[1])
	case n >= 3 && len(numbers[0]) == 4:
		year, month, day = numbers[0], number(numbers[1]), number(numbers[2])
	case n == 3:
		year, month, day = numbers[2], number(numbers[1]), number(numbers[0])
		// Dots are only used with the day first.
		dotted := strings.Contains(s, numbers[0]+".")
		if month > 12 {
			month, day = day, month
		} else if day <= 12 && day != month && day*month > 0 && !dotted {
			return time.Time{}, errAmbiguous
		}
	}
	t := time.Date(fullYear(year), time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if len(year) != 2 && len(year) != 4 || int(t.Month()) != month || t.Day() != day {
		return time.Time{}, errUnreadable
	}
	return t, nil
}

// fullYear widens a two-digit year as RFC 5322 section 4.3 does.
func fullYear(digits string) int {
	year := number(digits)
	switch {
	case len(digits) != 2:
		return year
	case year < 50:
		return 2000 + year
	}
	return 1900 + year
}

// number reads digits that a pattern has matched; an absent group is 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
