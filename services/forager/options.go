package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// subscribeFlags are the options of a subscription.
type subscribeFlags struct {
	Subscriber string   `placeholder:"NAME" help:"The user that the subscription is for."`
	Ref        string   `help:"Echoed in the event that answers the subscription."`
	Kind       kind     `default:"feed" enum:"feed,page" help:"feed, or page to have the page itself crawled."`
	FullText   bool     `help:"Also fetch the page behind each entry."`
	Backfill   backfill `placeholder:"N|all" help:"Replay the latest entries as entry.backfilled."`
	Since      moment   `placeholder:"TIME" help:"Replay the entries from then on: 2026-12-31, 2026-12-31T18:00:00Z, or 48h for that long ago."`

	AuthUser   string   `group:"Credential" placeholder:"USER:PASSWORD" help:"Basic authentication."`
	AuthBearer string   `group:"Credential" placeholder:"TOKEN" help:"A bearer token."`
	AuthHeader []string `group:"Credential" placeholder:"'NAME: VALUE'" sep:"none" help:"A header that holds a secret."`
}

// kind is a subscription's, by its name.
type kind string

func (k kind) value() foragerv1.SubscribeRequest_Kind {
	return foragerv1.SubscribeRequest_Kind(foragerv1.SubscribeRequest_Kind_value[string(k)])
}

type backfill struct {
	count uint32
	all   bool
}

func (b *backfill) UnmarshalText(text []byte) error {
	count, err := strconv.ParseUint(string(text), 10, 32)
	if b.count, b.all = uint32(count), string(text) == "all"; err != nil && !b.all {
		return fmt.Errorf("%q is neither a number of entries nor \"all\"", text)
	}
	return nil
}

type moment struct {
	at *timestamppb.Timestamp
}

// UnmarshalText reads a time without a zone as UTC.
func (m *moment) UnmarshalText(text []byte) error {
	if ago, err := time.ParseDuration(string(text)); err == nil {
		m.at = timestamppb.New(time.Now().Add(-ago.Abs()))
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(string(text), " ", "T", 1)); err == nil {
			m.at = timestamppb.New(at)
			return nil
		}
	}
	return fmt.Errorf("%q is not a time such as 2026-12-31, 2026-12-31T18:00:00Z or 48h", text)
}

// Validate is called by kong.
func (f subscribeFlags) Validate() error {
	for _, header := range f.AuthHeader {
		if !strings.Contains(header, ":") {
			return errors.New("--auth-header must be like 'X-Api-Key: secret'")
		}
	}
	return nil
}

func (f subscribeFlags) request(app, url string) *foragerv1.SubscribeRequest {
	request := &foragerv1.SubscribeRequest{
		App: app, Url: url, Subscriber: f.Subscriber, Ref: f.Ref, FullText: f.FullText,
		Kind:     f.Kind.value(),
		Backfill: f.Backfill.count, BackfillAll: f.Backfill.all, Since: f.Since.at,
	}
	if f.AuthUser != "" || f.AuthBearer != "" || len(f.AuthHeader) > 0 {
		request.Auth = &foragerv1.Auth{Bearer: f.AuthBearer, Headers: map[string]string{}}
		request.Auth.Username, request.Auth.Password, _ = strings.Cut(f.AuthUser, ":")
		for _, header := range f.AuthHeader {
			name, value, _ := strings.Cut(header, ":")
			request.Auth.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return request
}
