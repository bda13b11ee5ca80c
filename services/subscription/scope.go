package subscription

import (
	"context"
	"errors"
	"fmt"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// confine keeps an app's call to its own things, by setting the app that the
// request names. A call that is not listed here is the operator's alone.
func confine(ctx context.Context, request proto.Message) error {
	app := callerOf(ctx).app
	if app == nil {
		return nil
	}
	switch request := request.(type) {
	case *foragerv1.ImportRequest:
		for _, each := range request.Subscriptions {
			if err := confine(ctx, each); err != nil {
				return err
			}
		}
		return nil
	case *foragerv1.SubscribeRequest, *foragerv1.UnsubscribeRequest, *foragerv1.GetSubscriptionRequest, *foragerv1.RefreshRequest,
		*foragerv1.GetFeedRequest, *foragerv1.ListFeedsRequest, *foragerv1.ListEntriesRequest, *foragerv1.ListSubscribersRequest,
		*foragerv1.ListEventsRequest, *foragerv1.StreamEventsRequest,
		*foragerv1.ExplainFeedRequest, *foragerv1.GetPageRequest, *foragerv1.GetTagRequest, *foragerv1.UpdateTagRequest,
		*foragerv1.SearchRequest, *foragerv1.GetAccessReportRequest,
		*foragerv1.SetWebhookRequest, *foragerv1.GetWebhookRequest, *foragerv1.DeleteWebhookRequest,
		*foragerv1.ListParkedRequest, *foragerv1.ReplayParkedRequest:
	default:
		return connect.NewError(connect.CodePermissionDenied, errors.New("this call needs the operator's token"))
	}
	message := request.ProtoReflect()
	field := message.Descriptor().Fields().ByName("app")
	if named := message.Get(field).String(); named != "" && named != app.Name {
		return connect.NewError(connect.CodePermissionDenied, fmt.Errorf("this token is for the app %s", app.Name))
	}
	message.Set(field, protoreflect.ValueOfString(app.Name))
	return nil
}

// scope confines every call, and hides the faults that are not the caller's.
type scope struct {
	*Service
}

func (s scope) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		if err := confine(ctx, request.Any().(proto.Message)); err != nil {
			return nil, err
		}
		response, err := next(ctx, request)
		return response, s.hideFault(ctx, err)
	}
}

func (s scope) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) error {
		return s.hideFault(ctx, next(ctx, confinedStream{conn, ctx}))
	}
}

func (scope) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}

type confinedStream struct {
	connect.StreamingHandlerConn
	ctx context.Context
}

func (c confinedStream) Receive(request any) error {
	if err := c.StreamingHandlerConn.Receive(request); err != nil {
		return err
	}
	return confine(c.ctx, request.(proto.Message))
}

// hideFault logs an error that is not the caller's, and keeps its details from the caller.
func (s *Service) hideFault(ctx context.Context, err error) error {
	if err == nil || connect.CodeOf(err) != connect.CodeUnknown || ctx.Err() != nil {
		return err
	}
	s.kit.Log.Error("a call failed", "error", err)
	return connect.NewError(connect.CodeUnavailable, errors.New("the server could not reach its records; its log says why"))
}
