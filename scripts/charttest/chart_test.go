package charttest

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
)

func TestEachExampleLintsAndRunsItsWorkloads(t *testing.T) {
	for values, want := range map[string]string{
		"--values=" + chart + "/values.yaml": "fetcher-default indexer jaeger nats postgres redis scheduler subscription",
		example("regions"):                   "fetcher-asia fetcher-europe indexer jaeger nats postgres redis scheduler subscription",
		example("external"):                  "fetcher-default indexer scheduler subscription",
		example("fetchers"):                  "fetcher-americas",
	} {
		if said, err := helm(t, "lint", "--strict", chart, values); err != nil {
			t.Errorf("%s: %v\n%s", values, err, said)
		}
		names := strings.Join(render(t, values).names("Deployment", "StatefulSet"), " ")
		if got := strings.ReplaceAll(names, "forager-", ""); got != want {
			t.Errorf("%s runs %s, want %s", values, got, want)
		}
	}
}

func TestRegionOverridesOnlyItsOwnDefaults(t *testing.T) {
	objects := render(t, example("regions"))
	europe, asia := objects.get(t, "Deployment", "forager-fetcher-europe").Spec, objects.get(t, "Deployment", "forager-fetcher-asia").Spec
	if europe.Replicas == nil || *europe.Replicas != 3 || asia.Replicas != nil {
		t.Error("want three replicas in europe, and asia's left to its autoscaler")
	}
	if got := asia.Template.Spec.NodeSelector["topology.kubernetes.io/region"]; got != "ap-northeast-1" {
		t.Errorf("asia runs in %q", got)
	}
	if got := objects.names("HorizontalPodAutoscaler"); !slices.Equal(got, []string{"forager-fetcher-asia", "forager-subscription"}) {
		t.Errorf("the autoscalers are %v", got)
	}
	if stopped := render(t, "--set=regions[0].name=idle,regions[0].replicas=0").get(t, "Deployment", "forager-fetcher-idle"); *stopped.Spec.Replicas != 0 {
		t.Error("a region cannot be scaled to zero")
	}
}

func TestServicesGetOnlyTheSecretsTheyNeed(t *testing.T) {
	objects := render(t, example("external"))
	for deployment, want := range map[string][3]string{
		"forager-subscription":    {"forager-passwords/token", "forager-database/uri", ""},
		"forager-indexer":         {"", "forager-database/uri", ""},
		"forager-fetcher-default": {"", "", "forager-settings/redis-url"},
	} {
		sources := objects.container(t, deployment).secrets()
		if got := [3]string{sources["FORAGER_TOKEN"], sources["FORAGER_DATABASE"], sources["FORAGER_REDIS"]}; got != want {
			t.Errorf("%s has %q, want %q", deployment, got, want)
		}
	}
}

func TestEmptyPeerListsOpenNothing(t *testing.T) {
	objects := render(t, "--set-json=networkPolicy.apps=[]", "--set-json=networkPolicy.monitoring=[]")
	for _, component := range []string{"nats", "redis", "postgres", "jaeger", "fetcher", "scheduler", "indexer"} {
		for _, rule := range objects.get(t, "NetworkPolicy", "forager-"+component).Spec.Ingress {
			if len(rule.From) == 0 {
				t.Errorf("a port of %s is open to everyone", component)
			}
		}
	}
}

func TestMistakesAreRejected(t *testing.T) {
	for mistake, want := range map[string]string{
		"fetchers.replicas=1":                     "fetchers",
		"settings.hostgap=1s":                     "hostgap",
		"settings.host-gap=5":                     "host-gap",
		"settings.cache-mb=8":                     "cache-mb",
		"settings.allow-net={intranet}":           "allow-net",
		"indexer.resources.limits.memory=1GB":     "memory",
		"nats.replicas=2":                         "replicas",
		"regions[0].name=Asia":                    "name",
		"regions[0].name=a,regions[1].name=a":     "listed twice",
		"postgres.bundled=false":                  "postgres.url or postgres.urlSecret is required",
		"redis.url=redis://elsewhere":             "redis.bundled=false",
		"redis.bundled=false,redis.url=elsewhere": "url",
		"fetchersOnly=true":                       "nats.url or nats.urlSecret is required",
		"ingress.enabled=true":                    "ingress.host",
		"fetcher.autoscaling.minReplicas=3,fetcher.autoscaling.maxReplicas=2": "above maxReplicas",
	} {
		t.Run(mistake, func(t *testing.T) {
			t.Parallel()
			if said, err := helm(t, "template", chart, "--set="+mistake); err == nil || !strings.Contains(string(said), want) {
				t.Errorf("want a refusal that says %q, got %v\n%.400s", want, err, said)
			}
		})
	}
}

func TestProgramStartsWithTheRenderedSettings(t *testing.T) {
	settings, err := base64.StdEncoding.DecodeString(render(t, example("regions")).get(t, "Secret", "forager-settings").Data["forager.yaml"])
	must.OK(t, err)
	if !strings.Contains(string(settings), "public-url: https://forager.example.org") {
		t.Errorf("the Ingress does not give the public URL:\n%s", settings)
	}
	file := filepath.Join(t.TempDir(), "forager.yaml")
	must.OK(t, os.WriteFile(file, settings, 0o600))
	rig.ServeTest(t, rig.Config{Token: "token", Flags: []string{"--config", file}})
}

func TestEverySettingIsAFlag(t *testing.T) {
	var schema struct {
		Properties struct {
			Settings struct{ Properties map[string]json.RawMessage }
		}
	}
	must.OK(t, json.Unmarshal(read(t, chart+"/values.schema.json"), &schema))
	help, err := rig.CLI(t.Context(), "serve", "--help")
	if err != nil || len(schema.Properties.Settings.Properties) == 0 {
		t.Fatalf("found no settings, or no help: %v", err)
	}
	for key := range schema.Properties.Settings.Properties {
		if key != "hosts" && !regexp.MustCompile(`--`+key+`[= ]`).MatchString(help.Stdout) {
			t.Errorf("forager serve has no --%s", key)
		}
	}
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	must.OK(t, err)
	return data
}
