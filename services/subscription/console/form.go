package console

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// readForm parses a posted form in memory.
func readForm(w http.ResponseWriter, r *http.Request, limit int64) error {
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	// ParseMultipartForm would hide the errors of a form that is not multipart.
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(limit)
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return invalid("this form may hold at most %s", humanize.IBytes(uint64(limit)))
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return invalid("the form could not be read")
	}
	return checkText(r.PostForm)
}

// checkText refuses what the API's own decoding would: a protobuf string is UTF-8.
func checkText(values url.Values) error {
	for _, texts := range values {
		for _, text := range texts {
			if !utf8.ValidString(text) {
				return invalid("the request holds text that is not UTF-8")
			}
		}
	}
	return nil
}

// fields reads typed values from a form or a query, and keeps the first mistake.
type fields struct {
	url.Values
	err error
}

func (f *fields) text(name string) string { return strings.TrimSpace(f.Get(name)) }

func (f *fields) fail(name, expected string) {
	if f.err == nil {
		f.err = invalid("%s must be %s", strings.ReplaceAll(name, "_", " "), expected)
	}
}

// number is 0 if the field is empty.
func (f *fields) number(name string) uint32 {
	number, err := strconv.ParseUint(f.text(name), 10, 32)
	if err != nil && f.text(name) != "" {
		f.fail(name, "a whole number from 0 to 4,294,967,295")
	}
	return uint32(number)
}

// day returns the start of a day in UTC, or nil if the field is empty.
func (f *fields) day(name string) *timestamppb.Timestamp {
	if f.text(name) == "" {
		return nil
	}
	day, err := time.Parse(time.DateOnly, f.text(name))
	if err != nil {
		f.fail(name, "a date such as 2026-03-31")
	}
	return timestamppb.New(day)
}

// choice returns a value of a protobuf enum, or nil if the field is empty.
func choice[Enum ~int32](f *fields, name string, values map[string]int32) *Enum {
	if f.text(name) == "" {
		return nil
	}
	value, known := values[f.text(name)]
	if !known {
		f.fail(name, "one of those on offer")
	}
	return new(Enum(value))
}
