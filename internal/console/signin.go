package console

import (
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/problem"
)

const (
	cookieName  = "playerkeep_console"
	sessionLife = 12 * time.Hour

	// knownCookie marks a browser that has signed in under a name. It outlives the session, and opens nothing.
	knownCookie = "playerkeep_browser"
	knownLife   = 365 * 24 * time.Hour
)

func showSignIn(v *visit) error {
	accounts := ask[api.Operators](v, &api.ListOperators{})
	return v.show("signin", struct{ NoAccounts bool }{len(accounts.Operators) == 0})
}

func signIn(v *visit) error {
	name, session := strings.ToLower(strings.TrimSpace(v.r.PostForm.Get("name"))), ""
	mark := v.engine.Derive("console browser of " + v.Game() + "/" + name)
	known := subtle.ConstantTimeCompare([]byte(v.cookie(knownCookie)), []byte(mark)) == 1
	if v.signIns.allows(v.r, name, known) {
		session, v.err = v.engine.SignInOperator(name, v.r.PostForm.Get("password"), sessionLife)
	} else {
		v.err = problem.RateLimited.With("too many tries; wait a minute")
	}
	if v.err != nil {
		v.refuse()
		v.engine.Logger().Debug("a console sign-in was refused", "code", v.Refusal.Code, "from", v.r.RemoteAddr)
		return showSignIn(v)
	}
	v.engine.Logger().Info("an operator signed in", "name", name, "from", v.r.RemoteAddr)
	v.signIns.forgive(v.r, name)
	v.setCookie(cookieName, session, sessionLife)
	v.setCookie(knownCookie, mark, knownLife)
	// Redirect cleans the path, so dots could lead out of the console, and a backslash then out of the site.
	next := v.Query("next")
	if path, _, _ := strings.Cut(next, "?"); !strings.HasPrefix(path, home+"/") || strings.Contains(path, "..") {
		next = home
	}
	return v.redirect(next)
}

func signOut(v *visit) error {
	v.setCookie(cookieName, "", -time.Second)
	v.err = v.engine.SignOutOperator(v.Operator.Name)
	return v.redirect(signInPath)
}

func (v *visit) session() string { return v.cookie(cookieName) }

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// Lax lets a link in a support ticket open a player. No GET changes anything.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: home, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(v.r.Header.Get("Origin"), "https://"),
	})
}
