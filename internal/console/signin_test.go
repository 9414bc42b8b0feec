package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/console"
)

func TestAStrangersGuessesAreLimitedAndKeepNoOperatorOut(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.Options{})
	addOperator(node, "ada", "admin", password)
	addOperator(node, "bob", "viewer", password)
	handler := console.New(node.Engine)
	try := func(host int, name, guess string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
		form := url.Values{"name": {name}, "password": {guess}}
		r, w := httptest.NewRequest(http.MethodPost, "/console/sign-in", strings.NewReader(form.Encode())), httptest.NewRecorder()
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		r.RemoteAddr = fmt.Sprintf("192.0.2.%d:1", host)
		for _, cookie := range cookies {
			r.AddCookie(cookie)
		}
		handler.ServeHTTP(w, r)
		return w
	}
	want := func(what string, got *httptest.ResponseRecorder, status int) []*http.Cookie {
		t.Helper()
		if got.Code != status {
			t.Fatalf("%s got %d, want %d", what, got.Code, status)
		}
		return got.Result().Cookies()
	}

	for range 40 {
		try(1, "ada", "wrong")
	}
	want("the stranger", try(1, "ada", password), http.StatusTooManyRequests)
	adas := want("a new browser elsewhere", try(2, "ada", password), http.StatusSeeOther)
	bobs := want("another operator", try(3, "bob", password), http.StatusSeeOther)
	want("another operator's browser", try(1, "ada", password, bobs...), http.StatusTooManyRequests)
	want("a known browser at the stranger's address", try(1, "ada", password, adas...), http.StatusSeeOther)
}
