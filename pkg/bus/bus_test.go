package bus_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/testenv"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestRepliesOfAnySizeAndErrorCodesCrossTheBus(t *testing.T) {
	b := testenv.Bus(t, testenv.NATS(t))
	if _, err := bus.ListEntries.Call(t.Context(), b, &foragerv1.ListEntriesRequest{}); connect.CodeOf(err) != connect.CodeUnavailable || !strings.Contains(err.Error(), "indexer") {
		t.Errorf("with no service, got %v", err)
	}
	defer bus.ListEntries.Serve(t.Context(), b, func(_ context.Context, request *foragerv1.ListEntriesRequest) (*foragerv1.ListEntriesResponse, error) {
		if request.Feed != "" {
			return nil, connect.NewError(connect.CodeNotFound, errors.New("no "+request.Feed))
		}
		return &foragerv1.ListEntriesResponse{NextPageToken: strings.Repeat("x", int(request.PageSize))}, nil
	})()
	for _, size := range []uint32{0, 1, bus.MaxData - 4, bus.MaxData, 20 << 20} {
		response, err := bus.ListEntries.Call(t.Context(), b, &foragerv1.ListEntriesRequest{PageSize: size})
		if err != nil || len(response.NextPageToken) != int(size) {
			t.Errorf("%d bytes: got %d, %v", size, len(response.GetNextPageToken()), err)
		}
	}
	if _, err := bus.ListEntries.Call(t.Context(), b, &foragerv1.ListEntriesRequest{Feed: "luck"}); err == nil || err.Error() != "not_found: no luck" {
		t.Errorf("got %v", err)
	}
}

// consume returns the outcomes that reach a handler whose first batch fails.
func consume(t *testing.T, b *bus.Bus) <-chan *pipelinev1.Outcome {
	handled, failed := make(chan *pipelinev1.Outcome, 100), false
	testenv.Go(t, func(ctx context.Context) {
		b.Consume(ctx, slog.New(slog.DiscardHandler), bus.Outcomes, bus.Batching{Messages: 2, Bytes: 1 << 30}, func(_ context.Context, batch []jetstream.Msg) error {
			if !failed {
				failed = true
				return errors.New("the database is away")
			}
			for _, message := range batch {
				decoded, err := bus.Decode[*pipelinev1.Outcomes](message.Data())
				if err != nil {
					t.Error(err)
				}
				for _, outcome := range decoded.Outcomes {
					handled <- outcome
				}
			}
			return nil
		})
	})
	return handled
}

func TestAFailedBatchIsRetriedInOrderAndThenAcknowledged(t *testing.T) {
	b := testenv.Bus(t, testenv.NATS(t))
	var outcomes []*pipelinev1.Outcome
	for i := range 9 {
		// Together these need several messages.
		outcomes = append(outcomes, &pipelinev1.Outcome{PermanentUrl: strings.Repeat("x", 400<<10+i)})
	}
	if err := b.PublishOutcomes(t.Context(), outcomes); err != nil {
		t.Fatal(err)
	}
	handled := consume(t, b)
	for i, want := range outcomes {
		if !proto.Equal(<-handled, want) {
			t.Fatalf("outcome %d is not the one sent", i)
		}
	}
	testenv.Eventually(t, "the queue to empty", func() bool {
		depth, err := b.Depth(t.Context(), bus.Outcomes)
		return err == nil && depth == 0
	})
}

func TestALostStreamIsMadeAgain(t *testing.T) {
	url := testenv.NATS(t)
	b := testenv.Bus(t, url)
	handled := consume(t, b)
	conn, err := nats.Connect(url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	js, _ := jetstream.New(conn)
	for _, name := range []string{"before", "after"} {
		if err := b.PublishOutcomes(t.Context(), []*pipelinev1.Outcome{{PermanentUrl: name}}); err != nil {
			t.Fatal(err)
		}
		if got := (<-handled).PermanentUrl; got != name {
			t.Fatalf("got %q, want %q", got, name)
		}
		if err := js.DeleteStream(t.Context(), "FORAGER_OUTCOMES"); err != nil {
			t.Fatal(err)
		}
	}
}

func declared[Request, Response proto.Message](t *testing.T, method bus.Method[Request, Response]) {
	t.Helper()
	service, name, _ := strings.Cut(string(method), ".")
	found := pipelinev1.File_forager_pipeline_v1_queries_proto.Services().ByName(protoreflect.Name(service)).Methods().ByName(protoreflect.Name(name))
	var request Request
	var response Response
	if found == nil || found.Input() != request.ProtoReflect().Descriptor() || found.Output() != response.ProtoReflect().Descriptor() {
		t.Errorf("%s is not as queries.proto declares it", method)
	}
}

func TestMethodsAreThoseOfTheProtoFile(t *testing.T) {
	declared(t, bus.ReadWatches)
	declared(t, bus.ReadStatuses)
	declared(t, bus.ReadContent)
	declared(t, bus.GetSchedules)
	declared(t, bus.ListHosts)
	declared(t, bus.ListRegions)
	declared(t, bus.GetContent)
	declared(t, bus.ListEntries)
	declared(t, bus.Replay)
	declared(t, bus.GetActivity)
	declared(t, bus.GetHistory)
	declared(t, bus.GetAccessReport)
	declared(t, bus.GetPage)
	declared(t, bus.FindRedirects)
	declared(t, bus.Search)
}
