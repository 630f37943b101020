package migration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func deployment(metadata, container string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: ns, ` + metadata + `}, spec: {template: {spec: {containers: [{name: c, ` + container + `}]}}}}`
}

func TestOnlyWhatMattersToAClusterIsADifference(t *testing.T) {
	const container = "Changed Deployment ns/d .spec.template.spec.containers[name=c]"
	for _, test := range []struct{ name, live, planned, want string }{
		{"empty and null fields", deployment("creationTimestamp: null", "resources: {}, args: []"), deployment("", ""), ""},
		{"zero values and the spelling of a quantity", deployment("", "resources: {limits: {cpu: 500m}}"), deployment("", "tty: false, resources: {limits: {cpu: 0.5}}"), ""},
		{"the release mark", deployment("", ""), deployment("labels: {wheelwright.dev/release: x}", ""), ""},
		{"a label", deployment("labels: {a: x}", ""), deployment("labels: {a: z}", ""), `Changed Deployment ns/d .metadata.labels.a "x" "z" false`},
		{"an argument", deployment("", "args: [a, b]"), deployment("", "args: [a, c]"), container + `.args[1] "b" "c" true`},
		{"a new variable", deployment("", "env: [{name: B}]"), deployment("", "env: [{name: A}, {name: B}]"), container + `.env[name=A] {"name":"A"} true`},
		{"the order of variables", deployment("", "env: [{name: A}, {name: B}]"), deployment("", "env: [{name: B}, {name: A}]"), container + `.env[*].name ["A","B"] ["B","A"] true`},
		{"a field of a newer Kubernetes", deployment("", ""), deployment("", "future: 1"), container + `.future 1 true`},
		{"a Secret's value", `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: one}}`, `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: two}}`,
			"Changed Secret s .stringData.k (hidden) (hidden) false"},
		{"another object", deployment("", ""), `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`, "Added ConfigMap c false Removed Deployment ns/d true"},
	} {
		t.Run(test.name, func(t *testing.T) {
			parse := func(text string) map[identity]*unstructured.Unstructured {
				object := &unstructured.Unstructured{}
				if err := yaml.Unmarshal([]byte(text), object); err != nil {
					t.Fatal(err)
				}
				return map[identity]*unstructured.Unstructured{identify(object): object}
			}
			var report Report
			for _, d := range diffObjects(parse(test.live), parse(test.planned)) {
				report.add(d)
			}
			var got []string
			for _, f := range report.Findings() {
				got = append(got, strings.Fields(fmt.Sprintln(f.Effect, f.Object, f.Field, f.Live, f.Planned, f.RestartsPods))...)
			}
			if diff := cmp.Diff(test.want, strings.Join(got, " ")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
