package apps

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// publicURL is only ever named, never asked for.
const publicURL = "https://forager.invalid"

var signatureInput = regexp.MustCompile(
	`^sig1=(\("@authority" "signature-agent";key="sig1"\);created=(\d+);keyid="([^"]+)";alg="ed25519";expires=(\d+);nonce="[^"]+";tag="web-bot-auth")$`)

// verify checks a request as a site would, sharing no code with the signer.
func verify(request sampleweb.Request, keys map[string]ed25519.PublicKey) error {
	input := signatureInput.FindStringSubmatch(request.Header.Get("Signature-Input"))
	agent := strings.TrimPrefix(request.Header.Get("Signature-Agent"), "sig1=")
	if input == nil || keys[input[3]] == nil || agent != strconv.Quote(publicURL) {
		return fmt.Errorf("%s names no served key: %v", request.URL, request.Header)
	}
	created, _ := strconv.ParseInt(input[2], 10, 64)
	expires, _ := strconv.ParseInt(input[4], 10, 64)
	if at := request.Start.Unix(); at < created || at >= expires {
		return fmt.Errorf("%s came at %d, outside %s", request.URL, at, input[1])
	}
	signature, err := base64.StdEncoding.DecodeString(strings.Trim(strings.TrimPrefix(request.Header.Get("Signature"), "sig1="), ":"))
	base := fmt.Appendf(nil, "\"@authority\": %s\n\"signature-agent\";key=\"sig1\": %s\n\"@signature-params\": %s", request.Host, agent, input[1])
	if err != nil || !ed25519.Verify(keys[input[3]], base, signature) {
		return fmt.Errorf("%s has a wrong signature over\n%s", request.URL, base)
	}
	return nil
}

func writeKey(t *testing.T) string {
	_, key, err := ed25519.GenerateKey(nil)
	must.OK(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	must.OK(t, err)
	path := filepath.Join(t.TempDir(), "key.pem")
	must.OK(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), 0o600))
	return path
}

// servedKeys reads the key directory, with no token.
func (a *app) servedKeys() map[string]ed25519.PublicKey {
	request, err := http.NewRequestWithContext(a.ctx, http.MethodGet, a.server.URL+"/.well-known/http-message-signatures-directory", nil)
	must.OK(a.t, err)
	response, err := http.DefaultClient.Do(request)
	must.OK(a.t, err)
	defer response.Body.Close()
	var directory struct{ Keys []struct{ Kid, X string } }
	must.OK(a.t, json.NewDecoder(response.Body).Decode(&directory))
	keys := map[string]ed25519.PublicKey{}
	for _, key := range directory.Keys {
		keys[key.Kid], err = base64.RawURLEncoding.DecodeString(key.X)
		must.OK(a.t, err)
	}
	return keys
}

func TestEveryRequestToASiteVerifiesAgainstTheServedKeyDirectory(t *testing.T) {
	ctx := begin(t)
	a := newApp(ctx, t, serve(t, "--public-url", publicURL, "--bot-key", writeKey(t)))
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: 2})
	feed := web.Host(1).AddFeed(sampleweb.FeedConfig{})
	redirect := web.Host(0).Handle("/elsewhere", http.RedirectHandler(feed.URL(), http.StatusFound))
	_, err := a.Subscribe(ctx, &foragerv1.SubscribeRequest{Url: redirect})
	must.OK(t, err)
	a.read("subscription.active")
	_, err = a.Refresh(ctx, &foragerv1.RefreshRequest{Feeds: []string{redirect}})
	must.OK(t, err)

	must.OK(t, web.Log().WaitCount(ctx, feed.URL(), 2))
	for _, url := range []string{redirect, web.Host(0).URL("/robots.txt"), web.Host(1).URL("/robots.txt")} {
		must.OK(t, web.Log().WaitCount(ctx, url, 1))
	}
	keys := a.servedKeys()
	for _, request := range web.Log().Requests() {
		must.OK(t, verify(request, keys))
	}
}
