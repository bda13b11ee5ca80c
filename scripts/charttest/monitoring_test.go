package charttest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const manual = "../../docs/monitoring.md"

var metricName = regexp.MustCompile(`forager_[a-z_]+`)

type alert struct {
	Alert, Expr string
	Annotations struct{ Action string }
}

func alerts(t *testing.T) []alert {
	t.Helper()
	var file struct{ Groups []struct{ Rules []alert } }
	if err := yaml.Unmarshal(read(t, "../../deploy/alerts.yaml"), &file); err != nil || len(file.Groups) != 1 {
		t.Fatalf("want one group of rules: %v", err)
	}
	return file.Groups[0].Rules
}

func dashboardQueries(t *testing.T) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal(read(t, "../../deploy/dashboard.json"), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("want panels: %v", err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	return queries
}

func TestEachAlertSaysWhatToDo(t *testing.T) {
	for _, alert := range alerts(t) {
		if alert.Annotations.Action == "" || !strings.Contains(string(read(t, manual)), "### "+alert.Alert+"\n") {
			t.Errorf("%s needs an action, and a section in %s", alert.Alert, manual)
		}
	}
}

func TestOnlyMetricsThatExistAreNamed(t *testing.T) {
	texts := dashboardQueries(t)
	for _, alert := range alerts(t) {
		texts = append(texts, alert.Expr)
	}
	wanted := metricName.FindAllString(strings.Join(texts, " "), -1)
	forager, host := busyForager(t)
	for giveUp := time.Now().Add(testenv.Patience); ; time.Sleep(100 * time.Millisecond) {
		metrics := scrape(t, forager)
		if strings.Contains(metrics, host) {
			t.Fatalf("a label names the site %s", host)
		}
		missing := map[string]bool{}
		for _, name := range wanted {
			if !strings.Contains(metrics, "# TYPE "+name+" ") && !strings.Contains(metrics, "\n"+name+"{") {
				missing[name] = true
			}
		}
		if len(missing) == 0 {
			return
		}
		if time.Now().After(giveUp) {
			t.Fatalf("the program has none of %v", missing)
		}
	}
}

// busyForager has done a little of everything, since a metric with labels appears only once it is used.
func busyForager(t *testing.T) (_ *rig.Forager, host string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 4*testenv.Patience)
	defer cancel()
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: 2})
	feed := web.Host(1).AddFeed(sampleweb.FeedConfig{})
	forager := rig.ServeTest(t, rig.Config{Flags: rig.Loopback("--max-interval=1s")})
	app := forager.AppTest(t, rig.DefaultApp)
	for _, url := range []string{feed.URL(), web.Host(1).URL("/absent")} {
		must.OK(t, app.Subscribe(&foragerv1.SubscribeRequest{Url: url}))
	}
	must.OK(t, web.Log().WaitCount(ctx, feed.URL(), 2))
	feed.Publish()
	host, _, _ = strings.Cut(web.Host(1).Name(), ":")
	return forager, host
}

func scrape(t *testing.T, forager *rig.Forager) string {
	t.Helper()
	response, err := http.Get(forager.URL + "/metrics")
	must.OK(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must.OK(t, err)
	return string(body)
}
