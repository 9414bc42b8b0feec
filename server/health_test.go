package server_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
)

func TestReadinessFollowsTheStore(t *testing.T) {
	for _, trouble := range []string{"failing", "hung"} {
		t.Run(trouble, func(t *testing.T) {
			t.Parallel()
			n := apitest.Start(t, apitest.Options{})
			await := func(status int, metric string) {
				apitest.Eventually(t, metric, func() bool {
					return n.As("").Do("GET", "/healthz", "").Status == status && strings.Contains(n.Do("GET", "/metrics", "").Text, metric)
				})
			}
			await(200, "playerkeep_store_up 1")
			mended := make(chan struct{})
			n.Store.OnCall(func(string) faultystore.Fault {
				if trouble == "hung" {
					select {
					case <-mended:
					case <-t.Context().Done():
					}
				}
				return faultystore.Fail
			})
			await(503, "playerkeep_store_up 0")
			n.Store.OnCall(nil)
			close(mended)
			await(200, "playerkeep_store_up 1")
		})
	}
}

func TestAlertRulesNameOnlySeriesThatANewNodeHas(t *testing.T) {
	rules, err := os.ReadFile("../deploy/alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	metrics := apitest.Start(t, apitest.Options{}).Do("GET", "/metrics", "").OK().Text
	series := regexp.MustCompile(`playerkeep_\w+(\{.*?\})?`).FindAllString(string(rules), -1)
	if len(series) == 0 {
		t.Error("the rules name no metrics")
	}
	for _, name := range series {
		if !strings.Contains(metrics, "\n"+name+" ") && !strings.Contains(metrics, "\n"+name+"{") {
			t.Errorf("there is no %s", name)
		}
	}
}
