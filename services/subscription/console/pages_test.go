package console

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"golang.org/x/net/html"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
)

// hostile is a script as a link, and an element in or out of an attribute.
const hostile = `javascript:alert(1)//"'><blink onclick=x>`

var everyPage = []string{
	"/", "/feeds", "/pages", "/feed?id=x", "/page?id=x", "/hosts", "/search?q=x", "/report", "/apps", "/app?name=" + url.QueryEscape(hostile),
}

// fill sets every field of a message: strings to hostile, and enums to one of their values.
func fill(message protoreflect.Message, variant int) {
	for i := range message.Descriptor().Fields().Len() {
		field := message.Descriptor().Fields().Get(i)
		value := func(blank protoreflect.Value) protoreflect.Value {
			switch field.Kind() {
			case protoreflect.MessageKind:
				fill(blank.Message(), variant)
			case protoreflect.StringKind:
				return protoreflect.ValueOf(hostile)
			case protoreflect.EnumKind:
				return protoreflect.ValueOf(protoreflect.EnumNumber(variant % field.Enum().Values().Len()))
			case protoreflect.BoolKind:
				return protoreflect.ValueOf(true)
			case protoreflect.Uint32Kind:
				return protoreflect.ValueOf(uint32(variant))
			case protoreflect.Int64Kind:
				return protoreflect.ValueOf(int64(variant))
			case protoreflect.DoubleKind:
				return protoreflect.ValueOf(float64(variant))
			}
			return blank
		}
		if field.IsList() {
			list := message.Mutable(field).List()
			list.Append(value(list.NewElement()))
		} else if !field.IsMap() {
			message.Set(field, value(message.NewField(field)))
		}
	}
}

// openDoor admits everyone.
type openDoor struct{}

func (openDoor) CheckSource(*http.Request) error                { return nil }
func (openDoor) CheckBearer(*http.Request) error                { return nil }
func (openDoor) CheckToken(context.Context, string) error       { return nil }
func (openDoor) AsOperator(ctx context.Context) context.Context { return ctx }
func (openDoor) HideFault(_ context.Context, err error) error   { return err }

// filledAPI answers every call with a filled message. Unlike a real server, it reaches every field that a page shows.
type filledAPI struct {
	foragerv1connect.ForagerServiceClient
}

func (filledAPI) StreamEvents(context.Context, *foragerv1.StreamEventsRequest, *connect.ServerStream[foragerv1.StreamEventsResponse]) error {
	return nil
}

// filler is a codec that reads any answer as a filled one.
type filler int

func (filler) Name() string                { return "proto" }
func (filler) Marshal(any) ([]byte, error) { return nil, nil }

func (variant filler) Unmarshal(_ []byte, message any) error {
	fill(message.(proto.Message).ProtoReflect(), int(variant))
	return nil
}

func filledConsole(t *testing.T, variant int) http.Handler {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/proto")
		_, _ = w.Write([]byte{0})
	}))
	t.Cleanup(server.Close)
	api := filledAPI{foragerv1connect.NewForagerServiceClient(server.Client(), server.URL, connect.WithCodec(filler(variant)))}
	mux := http.NewServeMux()
	New(Config{
		API: api, Door: openDoor{}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)), JaegerURL: &url.URL{Scheme: "https", Host: "jaeger.test"},
	}).Mount(mux)
	return mux
}

func TestWhateverTheAPISaysStaysText(t *testing.T) {
	for variant := range 5 {
		console := filledConsole(t, variant)
		for _, path := range everyPage {
			response := httptest.NewRecorder()
			console.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
			page, err := html.Parse(response.Body)
			if err != nil || response.Code != http.StatusOK {
				t.Fatalf("%s: status %d, %v", path, response.Code, err)
			}
			shown := false
			for node := range page.Descendants() {
				shown = shown || node.Type == html.TextNode && strings.Contains(node.Data, hostile)
				if node.Type == html.ElementNode && node.Data == "blink" {
					t.Errorf("%s has markup from the API", path)
				}
				for _, attribute := range node.Attr {
					// ZgotmplZ is what html/template makes of an address that it had to refuse.
					isUnsafeLink := attribute.Key == "href" && (strings.HasPrefix(attribute.Val, "javascript:") || strings.Contains(attribute.Val, "ZgotmplZ"))
					if isUnsafeLink || attribute.Key == "onclick" || attribute.Key == "style" || attribute.Key == "src" && !strings.HasPrefix(attribute.Val, "assets/") {
						t.Errorf("%s has %s=%q", path, attribute.Key, attribute.Val)
					}
				}
			}
			if !shown {
				t.Errorf("%s does not show the text", path)
			}
		}
	}
}
