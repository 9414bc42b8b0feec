package server_test

import (
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/backup"
	"github.com/playerkeep/playerkeep/internal/faultystore"
)

func TestBackupRoute(t *testing.T) {
	apitest.Start(t, apitest.Options{Shared: true}).Do("GET", "/v1/backup", "").Refused(400, "invalid_request")
	n := apitest.Start(t, apitest.Options{})
	if n.Store.Traits().Shared {
		t.Skip("the rest needs the embedded store")
	}
	n.As("").Do("GET", "/v1/backup", "").Refused(401, "unauthorized")
	n.AsPlayer("p").Do("GET", "/v1/backup", "").Refused(403, "forbidden")

	n.Store.OnCall(func(method string) faultystore.Fault {
		if method != "Export" {
			return faultystore.None
		}
		n.Do("GET", "/v1/backup", "").Refused(429, "rate_limited")
		return faultystore.Fail
	})
	n.Do("GET", "/v1/backup", "").Refused(503, "unavailable")
	n.Store.OnCall(nil)
	if summary, err := backup.Check(t.Context(), strings.NewReader(n.Do("GET", "/v1/backup", "").OK().Text)); err != nil || summary.Logs == 0 {
		t.Errorf("%+v, %v", summary, err)
	}
}
