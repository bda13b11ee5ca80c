package console

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"
)

const (
	sessionCookie  = "forager_session"
	sessionLife    = 12 * time.Hour
	maxSignInBytes = 16 << 10
)

// seal returns a session: when it ends, and a signature of that. Nothing is stored, so any replica can check it.
func seal(secret []byte, ends int64) string {
	stamp := strconv.FormatInt(ends, 10)
	signature := hmac.New(sha256.New, secret)
	signature.Write([]byte("console session until " + stamp))
	return stamp + "." + hex.EncodeToString(signature.Sum(nil))
}

func isCurrent(secret []byte, session string, now time.Time) bool {
	stamp, _, _ := strings.Cut(session, ".")
	ends, err := strconv.ParseInt(stamp, 10, 64)
	return secret != nil && err == nil && now.Unix() < ends && hmac.Equal([]byte(session), []byte(seal(secret, ends)))
}

func (c *Console) isSignedIn(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		if isCurrent(c.SessionSecret, cookie.Value, time.Now()) {
			return true
		}
	}
	return false
}

// admit passes on the operator's requests, and sends anyone else to sign in.
func (c *Console) admit(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var err error
		if !c.isSignedIn(r) {
			err = c.Door.CheckBearer(r)
		}
		switch {
		case err == nil:
			next(w, r.WithContext(c.Door.AsOperator(r.Context())))
		case connect.CodeOf(err) == connect.CodeUnauthenticated:
			redirect(w, link("sign-in", "next", strings.TrimPrefix(r.URL.RequestURI(), "/")))
		default:
			c.refuse(w, r, err)
		}
	}
}

type signInPage struct {
	frame
}

func (c *Console) showSignIn(w http.ResponseWriter, r *http.Request) {
	if c.SessionSecret == nil || c.isSignedIn(r) {
		redirect(w, c.destination(r.FormValue("next")))
		return
	}
	c.askForToken(w, r, nil)
}

func (c *Console) askForToken(w http.ResponseWriter, r *http.Request, refusal error) {
	page := &signInPage{c.frame(r, "Sign in", "")}
	page.Bare, page.Problem = true, c.problem(r.Context(), refusal)
	c.render(w, "signin", page)
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	err := readForm(w, r, maxSignInBytes)
	if err == nil {
		err = c.Door.CheckToken(r.Context(), strings.TrimSpace(r.PostFormValue("token")))
	}
	if connect.CodeOf(err) == connect.CodeUnauthenticated {
		err = connect.NewError(connect.CodePermissionDenied, errors.New("that is not the operator's token"))
	}
	if err != nil {
		c.askForToken(w, r, err)
		return
	}
	if c.SessionSecret != nil {
		c.setSession(w, r, seal(c.SessionSecret, time.Now().Add(sessionLife).Unix()), int(sessionLife.Seconds()))
	}
	redirect(w, c.destination(r.FormValue("next")))
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) {
	c.setSession(w, r, "", -1)
	redirect(w, "sign-in")
}

// setSession leaves out the path, so that the browser takes the one under which it sees the console.
func (c *Console) setSession(w http.ResponseWriter, r *http.Request, session string, seconds int) {
	// TLS ends at a proxy. Only the browser knows whether it came that way or by a forwarded port.
	origin := cmp.Or(r.Header.Get("Origin"), c.PublicURL)
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: session, MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(origin, "https://"),
	})
}

// destination returns the page to go to after signing in. It is rebuilt from a known path, so it cannot be another site.
func (c *Console) destination(next string) string {
	path, rawQuery, _ := strings.Cut(next, "?")
	query, err := url.ParseQuery(rawQuery)
	if _, known := c.pages[path]; !known || err != nil {
		return link("")
	}
	return address(path, query)
}
