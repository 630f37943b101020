package helm_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
)

// cluster renders one release after another.
type cluster struct {
	*testing.T
	memory helm.Memory
	lookup helm.Lookup
}

func (c *cluster) render(content files) map[string]string {
	c.Helper()
	chart := load(c.T, "1.0.0", content)
	output, err := chart.Render(c.Context(), request("{}"), c.memory.Generated, c.lookup)
	must(c.T, err)
	next, err := c.memory.After(chart, output)
	must(c.T, err)
	stored, err := json.Marshal(next)
	must(c.T, err)
	c.memory = helm.Memory{}
	must(c.T, json.Unmarshal(stored, &c.memory))
	return dataOf(output)
}

func certificates(host, days string) []string {
	return []string{`{{ $ca := genCA "ca" 365 }}{{ $c := genSignedCert "` + host + `" nil (list "a") ` + days + ` $ca }}`,
		`ca: {{ b64enc $ca.Cert }}`, `cert: {{ quote $c.Cert }}`, `key: {{ quote $c.Key }}`}
}

func TestGeneratedValuesStayAndDifferBetweenClusters(t *testing.T) {
	chart := withData(append(certificates("a", "365"), `password: {{ randAlphaNum 20 | quote }}`, `other: {{ randAlphaNum 20 | quote }}`,
		`id: {{ uuidv4 }}`, `at: {{ now | quote }}`, `number: "{{ randInt 0 2000000000 }}"`, `hash: {{ htpasswd "a" "b" }}`, `key2: {{ genPrivateKey "ecdsa" | quote }}`)...)
	one, two := &cluster{T: t}, &cluster{T: t}
	first := one.render(chart)
	same(t, "the second render", first, one.render(chart))
	for key, value := range two.render(chart) {
		if value == first[key] {
			t.Errorf("two clusters share %s", key)
		}
	}
	if first["password"] == first["other"] {
		t.Error("two calls share a password")
	}
	one.render(withData("a: b"))
	same(t, "after a release without them", first, one.render(chart))
}

func TestAPasswordStaysInItsFieldWhenTheChartIsRearranged(t *testing.T) {
	const old, added = `old: {{ randAlpha 20 }}`, `added: {{ randAlpha 20 }}`
	c := &cluster{T: t}
	password := c.render(withData(old))["old"]
	grown := c.render(withData(added, old))
	if grown["old"] != password || grown["added"] == password {
		t.Fatalf("it was %s, and now there is %v", password, grown)
	}
	same(t, "after a swap and a move", grown, c.render(files{"templates/b.yaml": withData(old, added)["templates/a.yaml"]}))
}

func TestAChecksumOfAFileSeesItsPassword(t *testing.T) {
	chart := withData(`{{ $s := include "web/templates/b.yaml" . | fromYaml }}seen: {{ $s.data.p }}`, `order: {{ keys (dict "b" 1 "a" 2 "d" 3 "c" 4) | join "" }}`)
	chart["templates/b.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {p: {{ randAlpha 20 }} } }"
	output, err := load(t, "1.0.0", chart).Render(t.Context(), request("{}"), nil, nil)
	must(t, err)
	same[any](t, "the password", output.Objects[1].Object["data"].(map[string]any)["p"], dataOf(output)["seen"])
	same(t, "the keys", "abcd", dataOf(output)["order"])
}

func TestValuesThatAClusterAlreadyHasAreRecovered(t *testing.T) {
	chart := func(host string) files {
		return withData(append(certificates(host, "365"), `url: {{ printf "db://me:%s@host" (randAlpha 20) | b64enc }}`)...)
	}
	live := (&cluster{T: t}).render(chart("a"))
	c := &cluster{T: t, lookup: func(context.Context, string, string, string, string) (map[string]any, error) {
		data := map[string]any{}
		for key, value := range live {
			data[key] = value
		}
		return map[string]any{"data": data}, nil
	}}
	same(t, "the first render", live, c.render(chart("a")))
	same(t, "the second", live, c.render(chart("a")))

	t.Log("The authority's key was in no object, so another name takes another authority.")
	renamed := c.render(chart("b"))
	_, err := tls.X509KeyPair([]byte(renamed["cert"]), []byte(renamed["key"]))
	must(t, err)
	same(t, "what stayed", [2]bool{true, false}, [2]bool{renamed["url"] == live["url"], renamed["ca"] == live["ca"]})
}

func TestACertificateIsRenewedBeforeItExpires(t *testing.T) {
	c, chart := &cluster{T: t}, withData(certificates("a", "0")...)
	first, second := c.render(chart), c.render(chart)
	same(t, "what stayed", [2]bool{true, false}, [2]bool{first["ca"] == second["ca"], first["cert"] == second["cert"]})
}

func TestCRDsNeverGoBack(t *testing.T) {
	var memory helm.Memory
	for i, step := range []struct {
		version, content string
		held             bool
	}{
		{"1.9.0", "a", false}, {"1.10.0", "b", false}, {"1.9.0", "a", true}, {"1.9.5", "c", true}, {"1.10.0", "b", false},
		{"1.10.0", "edited", false}, {"1.10.0", "b", true}, {"1.10.0", "edited", false}, {"2.0.0", "b", false},
	} {
		chart := load(t, step.version, files{"crds/a.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: " + step.content + "}}"})
		if held := memory.HasNewerCRDs(chart); held != step.held {
			t.Errorf("step %d: want held=%t", i, step.held)
		}
		output, err := chart.Preview(t.Context(), request("{}"))
		must(t, err)
		memory, err = memory.After(chart, output)
		must(t, err)
	}
}
