package subscription

import (
	"net/http"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/apijson"
	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
)

const maxCallBytes = 16 << 20

// Mount adds the API, the console, WebSub, the tag and the pages for site owners to a server.
func (s *Service) Mount(mux *http.ServeMux) {
	path, handler := foragerv1connect.NewForagerServiceHandler(api{Service: s},
		connect.WithCodec(apijson.Plain), connect.WithCodec(apijson.UTF8),
		connect.WithReadMaxBytes(maxCallBytes), connect.WithCompressMinBytes(64<<10), connect.WithInterceptors(scope{s}))
	mux.Handle(path, s.admit(handler))
	mux.Handle("GET /report.csv", s.admit(http.HandlerFunc(s.serveReportCSV)))
	s.mountConsole(mux)

	// These are open to anyone.
	mux.HandleFunc("POST "+HubPath, s.serveHub)
	mux.HandleFunc("GET "+callbackPath+"{callback}", s.verifyIntent)
	mux.HandleFunc("POST "+callbackPath+"{callback}", s.takePush)
	mux.HandleFunc("GET "+tagScriptPath, serveTagScript)
	mux.HandleFunc("POST "+tagPath, s.takeView)
	mux.HandleFunc("GET "+BotPath, s.serveBotPage)
	mux.HandleFunc("GET "+egressPath, s.serveEgress)
}
