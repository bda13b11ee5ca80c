package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/client"
	"github.com/feedforager/forager/services/forager/terminal"
)

// clientFlags are those of every command that calls a server.
type clientFlags struct {
	Server serverURL `group:"Client" default:"http://127.0.0.1:8080" placeholder:"URL" help:"Address of the server; also FORAGER_SERVER."`
	Token  string    `group:"Client" help:"The operator's token or an app's; also FORAGER_TOKEN."`
	App    string    `group:"Client" placeholder:"NAME" help:"App to act for. Subscriptions belong to \"default\" otherwise, and listings show every app."`
	JSON   bool      `group:"Client" name:"json" help:"Print one JSON object a line."`
}

// serverURL is http:// unless it says otherwise.
type serverURL struct {
	address url.URL
}

func (s *serverURL) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if !strings.Contains(typed, "://") {
		typed = "http://" + typed
	}
	address, err := url.Parse(typed)
	// A bare number is a port without its host.
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || strings.Trim(address.Hostname(), "0123456789") == "" || strings.ContainsAny(typed, "?#") {
		return errors.New("it must be like http://127.0.0.1:8080 or https://forager.example.org")
	}
	s.address = *address
	return nil
}

func (f clientFlags) client() *client.Client {
	return client.New(f.Server.address.String(), strings.TrimSpace(f.Token))
}

// answer prints a call's response as JSON, or a line about it for a person.
func (f clientFlags) answer(out *terminal.Printer, response proto.Message, err error, format string, args ...any) error {
	if err != nil {
		return err
	}
	if f.JSON {
		return out.JSON(response)
	}
	out.Line(format, args...)
	return nil
}

// explain words a call's failure, with what to do next.
func (f clientFlags) explain(err error) string {
	coded, ok := errors.AsType[*connect.Error](err)
	switch {
	case !ok:
		return explain(err)
	case !connect.IsWireError(err) && coded.Code() != connect.CodeInvalidArgument:
		return f.explainNoAnswer(coded)
	case coded.Code() == connect.CodeUnauthenticated && f.Token == "":
		return "the server needs a token; give one with --token or FORAGER_TOKEN (the operator's is the server's own --token)"
	case coded.Code() == connect.CodeUnauthenticated:
		return "that is not a valid token: it is mistyped, revoked or another server's; check --token or FORAGER_TOKEN, or get a new one from `forager tokens create`"
	case coded.Code() == connect.CodePermissionDenied && f.Token != "":
		return coded.Message() + "; give the operator's token, which is the server's own --token"
	}
	return coded.Message()
}

// explainNoAnswer is for a failure that Forager itself did not send.
func (f clientFlags) explainNoAnswer(err *connect.Error) string {
	server, cause := f.Server.address.Redacted(), err.Unwrap()
	if request, ok := errors.AsType[*url.Error](err); ok {
		cause = request.Err
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("cannot find the server %s (%s); check --server or FORAGER_SERVER", lookup.Name, lookup.Err)
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return fmt.Sprintf("cannot reach the server at %s (%v); start one with `forager serve`, or name yours with --server or FORAGER_SERVER", server, dial.Err)
	}
	if check, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Sprintf("the certificate of %s is not trusted (%v); check --server, or name its authority's file in SSL_CERT_FILE", server, check.Err)
	}
	advice := "check that it is running, and that --server has the port of its --listen"
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return server + " does not speak HTTPS; start --server with http://"
	case f.Server.address.Path != "" && f.Server.address.Path != "/":
		advice = "try --server without the path"
	case f.Server.address.Scheme == "http":
		advice += ", and https:// if a proxy adds TLS"
	}
	return fmt.Sprintf("%s did not answer as Forager does (%.90s); %s", server, cause, advice)
}
